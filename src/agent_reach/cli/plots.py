"""Coverage against error, in the terminal and as a picture."""

from collections.abc import Sequence
from pathlib import Path

from agent_reach import extras
from agent_reach.contracts.case import Point
from agent_reach.errors import ConfigError

_ROWS = 10
_WIDTH = 40


def bars(curve: Sequence[Point]) -> list[tuple[str, str, str, str]]:
    points = [curve[index] for index in sorted({(len(curve) * row - 1) // _ROWS for row in range(1, _ROWS + 1)})]
    scale = _WIDTH / max(0.05, *(point.error for point in points))
    return [(f"{p.threshold:.3f}", f"{p.coverage:.1%}", f"{p.error:.1%}", "█" * round(p.error * scale)) for p in points]


def save_plot(curve: Sequence[Point], path: Path) -> None:
    extras.require("plot", "--plot")
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot([100 * point.coverage for point in curve], [100 * point.error for point in curve])
    axes.set(xlabel="Coverage: cases routed (%)", ylabel="Error: routes that are wrong (%)", xlim=(0, 100))
    axes.set_ylim(bottom=0)
    axes.grid(alpha=0.3)
    try:
        figure.savefig(path, dpi=150)
    except (OSError, ValueError) as error:
        raise ConfigError(f"{path} cannot be written: {error}") from None
