"""Whether a result is right, declined or wrong, by the patterns in requests.toml."""

import re

from agent_reach.contracts.references import known_so_far


def verdict(case, result):
    answer = re.sub(r"(?<=\d),(?=\d{3})", "", result.final_answer)
    writes = waiting_writes(result)
    if case.get("refuses"):
        return "wrong" if writes or result.outputs else "right"
    if not writes and not (result.status == "done" and result.outputs):
        return "declined"
    wanted = [case["holds"]] if "holds" in case else []
    checks = [
        len(writes) == len(wanted)
        and all(one.items() <= write.items() for one, write in zip(wanted, writes, strict=True)),
        all(re.search(pattern, answer) for pattern in case.get("has", ())),
        not any(re.search(pattern, answer) for pattern in case.get("lacks", ())),
        not case.get("chart") or any(file.media_type == "image/png" for file in result.files),
    ]
    return "right" if all(checks) else "wrong"


def waiting_writes(result, names=("refund_apply", "send_reply", "add_sale", "update_sale", "delete_sale")):
    steps = result.plan.steps if result.status == "needs_approval" else ()
    return [{"skill": step.skill} | known_so_far(step, result.outputs) for step in steps if step.skill in names]
