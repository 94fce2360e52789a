"""An invented record and its regulation, for `reach demo compliance`."""

from pathlib import Path

from agent_reach.contracts.model import Language
from agent_reach.errors import ComplianceError
from agent_reach.language.words import words


def demo(folder: Path, language: Language) -> tuple[Path, Path]:
    """Writes the record and the regulation into `folder`, and returns their paths.

    The pressure curve is only mentioned, so its clause fails; the last clause needs a person.
    """
    from agent_reach.compliance.samples.record import batch_record

    said = words(language, "sample")
    record, regulation, content = folder / "record.pdf", folder / "regulation.txt", batch_record(said)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        record.write_bytes(content)
        regulation.write_text(said["regulation"], encoding="utf-8")
    except OSError as error:
        raise ComplianceError(f"{error.filename or folder}: it cannot be written ({error.strerror})") from None
    return record, regulation
