"""An agent for the shop that runs as a node: `reach node stores:agent`."""

from agent_reach import AgentNode, Skill

HOURS = {"Shanghai": "09:00–22:00", "Beijing": "10:00–21:00", "Shenzhen": "10:00–22:30"}


async def opening_hours(context, payload):
    return {"hours": HOURS[payload["city"]]}


skill = Skill(
    name="opening_hours",
    description="查询门店的营业时间 / A store's opening hours",
    effect="read",
    examples=["上海的门店几点开门", "When is the Beijing store open?", "What time does the store close?"],
    input_schema={
        "type": "object",
        "required": ["city"],
        "properties": {
            "city": {
                "type": "string",
                "enum": list(HOURS),
                "labels": {"Shanghai": "上海", "Beijing": "北京", "Shenzhen": "深圳"},
            }
        },
    },
    answer={"zh": "{{ city }}门店的营业时间是 {{ hours }}。", "en": "The {{ args.city }} store is open {{ hours }}."},
)
agent = AgentNode(agent_id="stores", skills=[skill], handler=opening_hours)
