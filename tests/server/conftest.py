import asyncio
from contextlib import AsyncExitStack
from dataclasses import dataclass
from types import SimpleNamespace

import httpx2
import pytest

from agent_reach import AgentNode, ReachCenter, Reply, Skill, User
from agent_reach.server import ReachServer
from agent_reach.server.process import listening, serve

ORDER = {
    "type": "object",
    "properties": {"order_id": {"type": "string", "pattern": r"^T\d{5}$"}},
    "required": ["order_id"],
}
SKILLS = [
    Skill(
        name="order_status",
        description="Track an order's status",
        examples=["Where is order T10001?", "Has my parcel shipped?", "订单T10002到哪了"],
        input_schema=ORDER,
        effect="read",
        cache_s=0,
    ),
    Skill(
        name="refund",
        description="Refund an order",
        examples=["Refund order T10001", "I want my money back", "给订单T10002退款"],
        input_schema=ORDER,
        effect="write",
    ),
]


class Orders:
    """T00000 waits for `release`, and its refund has no known outcome if it is T99999."""

    def __init__(self):
        self.refunded, self.entered, self.release = [], asyncio.Event(), asyncio.Event()
        self.node = AgentNode(agent_id="orders", skills=SKILLS, handler=self.handle)

    async def handle(self, context, payload):
        order_id = payload["order_id"]
        if order_id == "T00000":
            self.entered.set()
            await self.release.wait()
        if context["skill"] == "order_status":
            return {"answer": f"Order {order_id} has shipped."}
        self.refunded.append(order_id)
        return Reply.unknown("the line dropped") if order_id == "T99999" else {"answer": f"Refunded {order_id}."}


@dataclass
class Running:
    server: ReachServer
    url: str
    stop: asyncio.Event
    stack: AsyncExitStack

    @property
    def center(self):
        return self.server.door.center

    async def token(self, user_id="ann", *roles, **attributes):
        user = User(id=user_id, roles=list(roles or ["user"]), attributes=attributes)
        return (await self.server.door.access.tokens.issue(user))[0]

    async def client(self, user_id="ann", *roles):
        """With no `user_id`, it has no token."""
        headers = {"Authorization": f"Bearer {await self.token(user_id, *roles)}"} if user_id else {}
        # It is plain HTTP, and with `verify` each client would load every CA.
        client = httpx2.AsyncClient(base_url=self.url, headers=headers, timeout=120, trust_env=False, verify=False)
        return await self.stack.enter_async_context(client)


@pytest.fixture
def orders():
    return Orders()


@pytest.fixture
async def start_server():
    """Serves a center on a loopback port, in the test's own loop."""
    async with AsyncExitStack() as stack:

        async def start(center, settings=None, port=0):
            server, stop = ReachServer(center, settings), asyncio.Event()
            listener = stack.enter_context(listening("127.0.0.1", port))
            serving = asyncio.create_task(serve(server, listener, stop))

            async def end():
                stop.set()
                await serving

            stack.push_async_callback(end)
            while server.door.state == "starting":
                await asyncio.wait([serving], timeout=0.02)
                if serving.done():
                    serving.result()
            return Running(server, server.door.url, stop, stack)

        yield start


@pytest.fixture
def serve_orders(start_server, orders):
    async def start(settings=None, **options):
        center = ReachCenter(**options)
        await center.register(orders.node)
        return await start_server(center, {"drain_s": 1} | (settings or {}))

    return start


@pytest.fixture
async def running(serve_orders, request):
    return await serve_orders(**getattr(request, "param", {}))


@pytest.fixture
async def unkept(running):
    """A request, and its answer from a skill with `keep: false`."""
    request, answer = "Show the door code", "It is sesame."
    skill = Skill(name="door_code", description=request, examples=[request], effect="read", keep=False)
    await running.center.register(AgentNode(agent_id="doors", skills=[skill], handler=lambda *_: {"answer": answer}))
    return SimpleNamespace(request=request, answer=answer)
