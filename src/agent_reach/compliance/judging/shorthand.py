"""A record may say "temperature" where its regulation says "sterilization temperature"."""

from collections.abc import Iterator
from dataclasses import replace

from agent_reach.compliance.judging.entries import Place, places
from agent_reach.compliance.judging.sheet import Sheet, is_header
from agent_reach.compliance.judging.wording import Labels, has_content, says


class Shorthand:
    def __init__(self, labels: Labels) -> None:
        parted = labels.parted()
        self._labels = labels
        self._subjects = Labels(subject for subject, _ in parted)
        self._nouns = Labels(noun for _, noun in parted)

    def places(self, sheet: Sheet, context: str) -> Iterator[Place]:
        """Where the noun stands alone. The fit is `exact` under a heading that names the subject."""
        for place in places(sheet, self._nouns, context):
            if place.fit == "exact" and not self._labels.search(place.cell.text) and not _dates_a_signature(place):
                yield place if self._is_headed(place) else replace(place, fit="qualified")

    def _is_headed(self, place: Place) -> bool:
        row = place.sheet.row_of(place.cell)
        if says("date", place.label) and is_header(row):
            return False  # The clock of a log.
        for above in place.sheet.rows[max(place.cell.row - 12, 0) : place.cell.row + 1][::-1]:
            # "Lowest temperature" goes on from the "sterilization temperature" before it.
            told = says("measured", place.cell.text) or says("extreme", place.cell.text)
            if told and not says("date", place.label) and any(self._labels.search(cell.text) for cell in above):
                return True
            if above is row:
                continue
            if len(above) == 1 and ":" not in above[0].text and has_content(above[0].text):
                return above[0].sure and self._subjects.search(above[0].text) is not None
        return False


def _dates_a_signature(place: Place) -> bool:
    near = (cell.text for row in place.sheet.rows[max(place.cell.row - 1, 0) : place.cell.row + 1] for cell in row)
    return says("date", place.label) and any(says("signer", text) or says("signature", text) for text in near)
