"""What a driver's error says about the transaction, and about trying again."""

from typing import Literal

from sqlalchemy.exc import DataError, DBAPIError, IntegrityError, StatementError

from agent_reach.gateway.tool import ToolError

Stage = Literal["connecting", "running", "committing"]

# SQLite's names, PostgreSQL's states and MySQL's numbers. A state's first two characters are its class.
_FAULTS = {
    "passing": {"SQLITE_BUSY", "SQLITE_LOCKED", "40001", "40P01", "55P03", 1020, 1205, 1213, 3572},
    "timeout": {"SQLITE_INTERRUPT", "57014", 1317, 1969, 3024},
    "request": {"22", "23", "P0001", 1267, 1292, 1364, 1366, 1644, 1690, 3819, 4025},
}


def explain(error: Exception, stage: Stage) -> ToolError:
    """Until its commit, a transaction that breaks off has changed nothing."""
    cause = error.orig if isinstance(error, StatementError) else error
    message = f"database error: {cause}"
    if stage == "connecting":
        return ToolError(message, fault="unsent")
    if isinstance(error, DBAPIError) and error.connection_invalidated:
        if stage == "committing":
            message = f"the connection was lost during the commit: {cause}"
            return ToolError(message, status="unknown_outcome", fault="passing")
        return ToolError(f"the connection was lost, and nothing was changed: {cause}", fault="passing")
    codes = _codes(cause)
    fault = next((name for name, known in _FAULTS.items() if codes & known), None)
    if fault is None and (
        isinstance(error, IntegrityError | DataError) or isinstance(cause, ValueError | OverflowError)
    ):
        fault = "request"
    if stage == "committing" and fault not in ("passing", "request"):
        return ToolError(message, status="unknown_outcome", fault=fault)
    return ToolError(message, fault=fault)


def _codes(error: BaseException | None) -> set[object]:
    name = "_".join(str(getattr(error, "sqlite_errorname", "")).split("_")[:2])
    state = str(getattr(error, "sqlstate", None) or getattr(error, "pgcode", ""))
    numbers = [number for number in getattr(error, "args", ())[:1] if isinstance(number, int)]
    return {name, state, state[:2], *numbers}
