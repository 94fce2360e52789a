import pytest

from agent_reach import AgentNode, ReachCenter, Reply, Skill
from agent_reach.testing import ScriptedModel

ORDER = {"order_id": {"type": "string", "pattern": r"^T\d{5}$"}}
NEEDS_ORDER = {"type": "object", "properties": ORDER, "required": ["order_id"]}
SKILLS = [
    Skill(
        name="order_status",
        description="Track an order's status",
        examples=["Where is order T10001?", "Has my parcel shipped?", "订单T10002到哪了"],
        input_schema=NEEDS_ORDER,
        output_schema={"status": "string", "customer_id": "string"},
        effect="read",
    ),
    Skill(
        name="customer_lookup",
        description="Look up a customer's profile by name",
        examples=["Show the profile of customer Ann Lee", "查一下客户李四的资料"],
        input_schema={"customer_name": "string"},
        output_schema={"customer_id": "string"},
        effect="read",
    ),
    Skill(
        name="refund",
        description="Refund an order",
        examples=["Refund order T10001", "I want my money back"],
        input_schema=NEEDS_ORDER | {"properties": ORDER | {"reason": "string"}},
        effect="write",
    ),
    Skill(name="notes", description="Show an order's notes", examples=["Notes on T10001"], input_schema=NEEDS_ORDER),
]


class Shop:
    def __init__(self):
        self.calls = []

    async def handle(self, context, payload):
        self.calls.append((context["skill"], {name: value for name, value in payload.items() if name != "user_input"}))
        if payload.get("order_id") == "T99999":
            return Reply.not_found()
        return {"status": "shipped", "customer_id": "C001"} if context["skill"] != "refund" else {"refunded": True}


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def orders():
    return Shop()


@pytest.fixture
async def desk(model, orders):
    """Starts a center with the shop's skills, and with these `llm` settings beside the scripted model."""
    started = []

    async def start(*, options=None, **llm):
        started.append(center := ReachCenter(llm={"model": model, **llm}, policy={"backoff_ms": 1}, **options or {}))
        await center.register(AgentNode(agent_id="shop", skills=SKILLS, handler=orders.handle))
        await center.start()
        return center

    yield start
    for center in started:
        await center.close()
