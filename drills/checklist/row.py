"""What a row is, and how its figures are judged."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.figure import Figure


class Proof(Figure):
    """That the fault or load was real. It must be met with or without the guard."""


class Promise(Figure):
    """What the product must do."""


class Guarded(Promise):
    """A promise that must be missed once the row's guard is removed."""


def exactly(kind, name, value, wanted, detail=""):
    return kind(name, int(value), least=wanted, most=wanted, detail=detail)


@dataclass(frozen=True)
class Row:
    number: int
    fault: str
    measure: Callable
    """Given a `Stage`, it yields figures."""
    guard: str
    """The name of its removal in `alterations`."""
    is_ocr: bool = False


@dataclass(frozen=True)
class Finding:
    figures: tuple = ()
    crash: str = ""
    seconds: float = 0

    @property
    def holds(self):
        return self._is_valid and all(figure.met for figure in self.figures)

    @property
    def misses_rightly(self):
        """A crash, or a fault that never happened, says nothing of the guard."""
        return self._is_valid and not any(figure.met for figure in self._those(Guarded))

    @property
    def _is_valid(self):
        proofs = self._those(Proof)
        return bool(not self.crash and proofs and self._those(Guarded) and all(proof.met for proof in proofs))

    def _those(self, kind):
        return [figure for figure in self.figures if isinstance(figure, kind)]
