"""A call of a Python function."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from agent_reach.contracts.envelope import Reply
from agent_reach.contracts.values import as_json
from agent_reach.gateway.functions.signature import Signature
from agent_reach.gateway.tool import Call, Connector, ToolError, unusable
from agent_reach.policy.faults import of_exception
from agent_reach.threads import Caller, HungError


class FunctionConnector(Connector):
    def __init__(self, function: Callable[..., Any], signature: Signature) -> None:
        self._caller = Caller(function)
        self._signature = signature
        self._source = None
        with suppress(OSError, TypeError):
            self._source = inspect.getsource(function)

    def definition(self) -> object:
        return self._source

    async def send(self, call: Call) -> Reply:
        try:
            returned = await self._caller.run(lambda: self._signature.bound(call)())
        except HungError as error:
            return Reply.failed(str(error))
        except ToolError:
            raise
        except (Exception, SystemExit) as error:
            return of_exception(error)
        if returned is None and self._signature.may_find_nothing:
            return Reply.not_found()
        try:
            if isinstance(returned, Reply):
                return Reply.model_validate(as_json(dict(returned)))
            return Reply.ok(self._signature.output(returned))
        except (ValueError, TypeError) as error:
            raise unusable(f"is not JSON: {error}", written=call.writes) from None
