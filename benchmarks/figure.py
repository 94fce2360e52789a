from dataclasses import dataclass
from math import sqrt
from statistics import median

from agent_reach.answers.layout import aligned


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    most: float | None = None
    least: float | None = None
    detail: str = ""

    @property
    def met(self):
        return (self.most is None or self.value <= self.most) and (self.least is None or self.value >= self.least)

    def row(self):
        bounds = [f"{sign} {bound:.4g}" for sign, bound in (("≤", self.most), ("≥", self.least)) if bound is not None]
        verdict = "" if not bounds else "met" if self.met else "MISSED"
        return self.name, f"{self.value:.4g}", " ".join(bounds), verdict, self.detail


def ratio(name, ours, baseline, most):
    """Of the medians of two lists of seconds."""
    detail = f"{median(ours) * 1000:.2f} ms / {median(baseline) * 1000:.2f} ms"
    return Figure(name, median(ours) / median(baseline), most=most, detail=detail)


def share(name, flags, **target):
    """The percentage that is true, with its sampling error at 95% where the normal approximation holds."""
    true, count = sum(flags), len(flags)
    part, detail = true / max(1, count), f"{true:,} of {count:,}"
    if min(true, count - true) >= 10:
        detail += f", ±{196 * sqrt(part * (1 - part) / count):.1f}"
    return Figure(name, 100 * true / max(1, count), detail=detail, **target)


def table(title, figures):
    return "\n".join(aligned([(title, "measured", "target", "", ""), *(figure.row() for figure in figures)]))
