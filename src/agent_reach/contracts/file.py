from agent_reach.contracts.model import Model


class File(Model):
    """Something that a step made for people, such as a chart. `center.file(file_id)` gives its bytes."""

    file_id: str
    name: str
    media_type: str
