"""A caller behind a load balancer: it sends to any server in rotation, and tries again when it is refused."""

import asyncio
from contextlib import suppress
from random import Random
from time import monotonic

import httpx2

PATIENCE_S = 150


class RefusedError(Exception):
    """Another try may succeed."""


class Client:
    def __init__(self, urls, token, seed):
        self.rotation = list(urls)
        self.doubles, self.doubled = False, 0
        """Whether what is safe to repeat is sent to two servers at once, and how often it was."""
        self._urls, self._seed = urls, seed
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
        headers = {"Authorization": f"Bearer {token}"}
        self.http = httpx2.AsyncClient(headers=headers, timeout=90, limits=limits, trust_env=False)

    async def send(self, server, method, path, **how):
        """The body, or `None` for 404 and 409."""
        try:
            response = await self.http.request(method, f"{self._urls[server]}/v1/{path}", **how)
        except httpx2.TransportError as error:
            raise RefusedError(f"{server}: {type(error).__name__}") from None
        if response.status_code in (404, 409):
            return None
        if response.is_error:
            raise RefusedError(f"{server}: {response.status_code} {response.text[:300]}")
        return response.json()

    async def see_through(self, request, worker=None):
        """Until it ends, or needs more than approval. `worker` is the server that should run it, if it is up."""
        request.began, random = monotonic(), Random(f"{self._seed}/{request.number}")
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_S):
                result = asked = None
                while not result or result["status"] in ("running", "stalled", "needs_approval"):
                    approves = result and result["status"] == "needs_approval"
                    works = approves or not (result or request.writes)
                    others = [name for name in self.rotation if name not in (worker, approves and asked)]
                    server = worker if works and worker in self.rotation else random.choice(others or self.rotation)
                    asked = asked if result else server
                    try:
                        result = await self._advance(request, result, server) or result
                    except RefusedError as error:
                        request.refusals.append(str(error))
                        await asyncio.sleep(random.uniform(0.5, 1.5))
        request.ended = monotonic()

    async def _advance(self, request, result, server):
        if result is None:
            has_key = request.background or request.writes
            key = {"Idempotency-Key": str(request.number)} if has_key else {}
            found = await self._post(request, server, "runs", is_safe=has_key, json=body_of(request), headers=key)
        elif result["status"] == "needs_approval":
            request.approved = min(request.approved, monotonic())
            path, body = f"runs/{result['run_id']}/approve", {"seen": result["proposal"]}
            found = await self._post(request, server, path, is_safe=True, json=body)
        else:
            await asyncio.sleep(0.5 if result["status"] == "stalled" else 0)
            found = None
        if not found and result:  # to an approval, 409 says that an earlier try had counted
            found = await self.send(server, "GET", f"runs/{result['run_id']}", params={"wait": 5})
        if not found:
            raise RefusedError(f"{server}: 404 or 409")
        request.results[found["run_id"]] = found
        return found

    async def _post(self, request, server, path, *, is_safe, **how):
        async def visit(name):
            began = monotonic()
            try:
                if found := await self.send(name, "POST", path, **how):
                    request.results[found["run_id"]] = found
                return found
            finally:
                request.visits.append((name, began, monotonic()))

        if not (self.doubles and is_safe):
            return await visit(server)
        self.doubled += 1
        first, second = await asyncio.gather(visit(server), visit(next(n for n in self.rotation if n != server)))
        return first or second


def body_of(request):
    steps = [
        {"step_id": place + 1, "skill": skill, "params": {"number": request.number}, "after": [place] if place else []}
        for place, skill in enumerate(request.skills)
    ]
    what = {"input": request.text} if request.text else {"plan": {"steps": steps}}
    return what | {"context_id": request.context_id, "background": request.background}
