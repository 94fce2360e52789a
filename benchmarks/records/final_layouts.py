"""The only layouts kept aside: the product is measured on them, and never adjusted to them."""

from benchmarks.records.charts import plotted
from benchmarks.records.final_marks import boxed_plot, looped_name, office_stamp
from benchmarks.records.final_words import WORDS
from benchmarks.records.handwork import written_name
from benchmarks.records.layout import Layout
from benchmarks.records.sheet import LEFT, embedded


class Final(Layout):
    def font(self):
        return embedded("Chinese") if self.facts.language == "zh" else self.latin

    def entries(self, prefix):
        facts = self.facts
        self.sheet.holds("batch", "date", "temperature", "duration")
        values = facts.batch(prefix), facts.date(self.said["date"]), f"{facts.temperature} °C", f"{facts.duration} min"
        return list(zip(self.said["labels"], values, strict=True))

    def table(self):
        self.sheet.write(self.said["table"], 11.5)
        self.sheet.table(self.said["rows"], (185, 150, 150), rules=self.rules, centred=True)

    def closing(self):
        self.sheet.y += 15
        if self.facts.has("statement"):
            self.sheet.write(self.said["statement"], after=20)
        self.sign(self.sheet, zip(("operator", "reviewer"), self.said["roles"], strict=True))
        self.sheet.holds("statement", "operator", "reviewer", "stamp")


class G(Final):
    cycle, words, latin, rules = (134, 137, 5), WORDS["G"], "Helvetica", "grid"

    def head(self):
        self.sheet.table([self.said["head"]], (235, 250), height=38, centred=True, shade=(0.9, 0.9, 0.8))

    def details(self):
        rows = [[f"A{at}", *entry, ""] for at, entry in enumerate(self.entries("T"), 1)]
        self.sheet.table([self.said["columns"], *rows], (50, 185, 150, 100))

    def chart(self):
        def plot(axes):
            axes.plot(*zip(*self.facts.trace(self.rng), strict=True), "s-", markevery=6, markersize=3)

        self.sheet.figure(plotted(self.facts, plot, self.caption, "ggplot"), 450)

    def sign(self, sheet, roles):
        xs, ys = sheet.table([[label] for label in self.said["roles"]], (130, 200), height=58)
        for y, (role, _) in zip(ys, roles, strict=False):
            if self.facts.has(role):
                sheet.picture(looped_name(self.rng, (20, 20, 30), 5, 0.1), xs[1] + 25, y + 7, 130)
        if self.facts.has("stamp"):
            sheet.picture(office_stamp(self.rng, "capsule", self.said["stamp"], (110, 45, 150)), 405, ys[0] + 25, 125)


class H(Final):
    cycle, words, latin, rules, size = (115, 118, 35), WORDS["H"], "Times-Roman", "rows", 11.5

    def head(self):
        self.sheet.write(self.said["head"][0], 10, after=5)
        self.sheet.rule(1.6)
        self.sheet.write(self.said["head"][1], 18, centred=True, after=22)

    def details(self):
        for at, (label, value) in enumerate(self.entries("R"), 1):
            self.sheet.blank(LEFT + 15, self.sheet.y + 12, f"({at}) {label}", value, 400)
            self.sheet.y += 32

    def chart(self):
        def plot(axes):
            minutes, values = zip(*self.facts.trace(self.rng), strict=True)
            axes.plot(minutes, values, color="darkorange")
            axes.fill_between(minutes, values, color="darkorange", alpha=0.15)

        self.sheet.figure(plotted(self.facts, plot, theme="bmh", size=(5.4, 3.4)), 380)
        self.sheet.write(self.caption, 10, centred=True, after=16)

    def sign(self, sheet, roles):
        for role, label in roles:
            sheet.y += 55
            start = sheet.blank(270, sheet.y, label, end=535)
            if self.facts.has(role):
                sheet.picture(written_name(self.rng, self.facts.language, role, (15, 60, 90)), start, sheet.y - 32, 110)
        if self.facts.has("stamp"):
            sheet.picture(office_stamp(self.rng, "octagon", self.said["stamp"], (205, 35, 35)), 100, sheet.y - 95, 110)


class J(Final):
    cycle, words, latin, rules, size = (126, 129, 15), WORDS["J"], "Courier", "three", 10

    def head(self):
        self.sheet.write(" / ".join(self.said["head"]), 12)
        self.sheet.rule()

    def details(self):
        batch, day, heat, time = self.entries("WB/")
        self.sheet.table([[*batch, *day], [*heat, *time]], (150, 95, 150, 90), height=34, rules="rows")

    def chart(self):
        self.sheet.write(f"[ {self.caption} ]")
        boxed_plot(self.sheet, self.facts, self.rng)

    def sign(self, sheet, roles):
        for x, (role, label) in zip((LEFT, 310), roles, strict=True):
            sheet.text(x, sheet.y + 12, label)
            sheet.line([(x, sheet.y + 65), (x + 190, sheet.y + 65)])
            if self.facts.has(role):
                sheet.picture(looped_name(self.rng, (20, 50, 160), 4, 0.5), x + 25, sheet.y + 22, 135)
        if self.facts.has("stamp"):
            sheet.picture(office_stamp(self.rng, "framed", self.said["stamp"], (20, 120, 70)), 390, sheet.y + 85, 120)
