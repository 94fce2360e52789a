"""What all layouts share: two pages, of which the second has the chart and the signatures."""

from benchmarks.records.sheet import Sheet


class Layout:
    """A subclass gives `cycle`, `words` and `font`, and draws `head`, `details`, `table`, `chart` and `closing`.

    `words[language]["clauses"]` has an element, a clause's number and its text, for each clause.
    """

    size = 10.5

    def __init__(self, facts, rng):
        self.facts, self.rng, self.said = facts, rng, self.words[facts.language]
        self.sheet = Sheet(self.font(), self.size)

    def draw(self, blank_after=None):
        first, second = self._table, self._chart
        if "wrong_page" in self.facts.faults:
            first, second = second, first
        for number, parts in enumerate(((self.details, first), (second, self.closing)), 1):
            self.head()
            for part in parts:
                part()
            self.sheet.turn(self.said["footer"].format(number))
            if number == blank_after:
                self.sheet.turn()
        return self.sheet.pdf()

    @property
    def caption(self):
        """Empty axes keep the caption of the curve."""
        return self.said.get(self.facts.chart, self.said["curve"])

    def _table(self):
        if self.facts.has("table"):
            self.sheet.holds("table")
            self.table()

    def _chart(self):
        if self.facts.chart == "mention":
            self.sheet.write(self.said["mention"], after=30)
        else:
            self.sheet.holds("curve")
            self.chart()

    def regulation(self, names_page):
        """Its text, and the element of each clause."""
        clauses = [
            (element, number, self.said["on_page_2"] if names_page and element == "curve" else text)
            for element, number, text in self.said["clauses"]
        ]
        text = "\n".join([self.said["regulation"], "", *(f"{number} {text}" for _, number, text in clauses), ""])
        return text, {number: element for element, number, _ in clauses}
