"""A request's text checked, and its run opened."""

from datetime import UTC, datetime

from agent_reach.answers.replies import say
from agent_reach.contracts.plan import new_id
from agent_reach.contracts.result import Result, Status
from agent_reach.contracts.run import Caller, Run
from agent_reach.contracts.settings import Limits
from agent_reach.contracts.values import digest
from agent_reach.errors import RequestError
from agent_reach.events import Trace
from agent_reach.language.text import language_of


def checked(text: str, limits: Limits) -> str:
    if not isinstance(text, str):
        raise TypeError(f"A request is a str, not {type(text).__name__}.")
    if len(text) > (limit := limits.max_request_chars):
        raise RequestError(say(language_of(text[:200]), "long_request", length=len(text), limit=limit))
    if not text.strip():
        raise RequestError(f"{say('en', 'empty_request')} {say('zh', 'empty_request')}")
    return encodable(text)


def encodable(text: str) -> str:
    """A terminal in the wrong encoding gives lone surrogates, which neither the encoder nor the store accepts."""
    return text.encode(errors="replace").decode()


def opened(request: str, caller: Caller, submitted: object) -> tuple[Run, Trace]:
    language, user = language_of(request), caller.user
    result = Result(
        status=Status.RUNNING,
        final_answer=say(language, "running"),
        run_id=new_id(),
        trace_id=new_id(),
        context_id=caller.context_id or new_id(),
    )
    run = Run(
        request=request,
        language=language,
        user=user,
        signed_in=bool(user and user.token),
        created_at=datetime.now(UTC),
        result=result,
        opens_context=not caller.context_id,
    )
    if caller.key is not None:
        run = run.but(key=digest(user and user.id, caller.key), fingerprint=digest(submitted))
    return run, Trace.opening(run)
