import asyncio
import inspect


def plan(*steps):
    """Each step is `skill name` or `skill name gate`, and follows the one before."""
    made = []
    for number, step in enumerate(steps, 1):
        skill, *values = step.split()
        params = dict(zip(("name", "gate"), values, strict=False))
        made.append({"step_id": number, "skill": skill, "params": params, "after": [number - 1] if made else []})
    return {"goal": "test", "steps": made}


async def until(condition):
    async with asyncio.timeout(90):
        while not (await value if inspect.isawaitable(value := condition()) else value):
            await asyncio.sleep(0.05)
