"""What a front end asks on its own behalf, such as a title. These quote the conversation, and must not run it again."""

import json
import re

from agent_reach.language.text import language_of
from agent_reach.language.words import any_of, in_every_language
from agent_reach.server.conversation import phrase
from agent_reach.server.openai.wire import ChatRequest

_TITLE_CHARS = 40
_READ_CHARS = 6000
_JSON_LISTS = ("tags", "follow_ups", "queries")


def chore_answer(request: ChatRequest) -> str | None:
    """`None` if it is a person's request. A title is the start of what they first said."""
    dialogue = request.dialogue
    instructions = [one.text for one in request.messages if one.role in ("system", "developer")]
    # A standing system prompt may mention titles, but a chore's own comes with a single message.
    prompts = [dialogue[-1].text, *(instructions[:1] if len(dialogue) == 1 else ())]
    if not (prompt := next((p for p in prompts if any_of("clients", "chores").search(p[:_READ_CHARS].lower())), None)):
        return None
    speakers = "|".join(in_every_language("clients", "speakers"))
    quoted = re.search(rf"(?im)^[ |>]*(?:{speakers}) ?[:：]\s*\"?(\S.*)", dialogue[-1].text)
    first = next((one.text for one in dialogue if one.role == "user" and one.text != prompt), "")
    title = " ".join((quoted[1] if quoted else first).split())[:_TITLE_CHARS]
    title = title or phrase(language_of(prompt[:200]), "untitled")
    if "json" not in prompt.lower():
        return title
    return json.dumps({"title": title} | {key: [] for key in _JSON_LISTS if f'"{key}"' in prompt}, ensure_ascii=False)
