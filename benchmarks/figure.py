from dataclasses import dataclass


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
