"""An author's choices for a figure, checked before anything is drawn."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.colors import is_color_like

from ibplane._options import LARGEST, SMALLEST
from ibplane.reporting.figures._chart import DEPTH, X_AXES

_CHOICES = {"style": ("default", "paper"), "x": (*X_AXES, DEPTH), "xscale": ("log", "linear")}
_RANGES = {"width": (1.5, 40, "inches"), "font_size": (3, 40, "points")}


def _can_be_drawn(low: float, high: float) -> bool:
    return max(abs(low), abs(high)) <= LARGEST and high - low > SMALLEST * max(abs(low), 1)


@dataclass(frozen=True, kw_only=True)
class Look:
    """Each field is as `plot_plane` describes it."""

    style: str = "default"
    protocol: str | None = None
    schemes: Any = None  # becomes a list
    highlight: Any = None  # becomes a list
    x: str | None = None
    xscale: str | None = None
    xlim: tuple[float, float] | None = None
    ylim: tuple[float, float] | None = None
    title: str | None = None
    titles: Any = None  # becomes a list
    names: Mapping[str, str] | None = None
    colors: Mapping[str, str] | None = None
    math: bool = False
    width: float | None = None
    columns: int | None = None
    font: str | None = None
    font_size: float | None = None
    join_layers: bool = False

    def __post_init__(self) -> None:
        for option in "schemes", "highlight", "titles":
            if (value := getattr(self, option)) is not None:
                object.__setattr__(self, option, [value] if isinstance(value, str) else list(value))
        for option, choices in _CHOICES.items():
            if (value := getattr(self, option)) not in (None, *choices):
                raise ValueError(f"{option} must be {' or '.join(choices)}, not {value!r}")
        for option, (least, most, unit) in _RANGES.items():
            if (value := getattr(self, option)) is not None and not least <= value <= most:
                raise ValueError(f"{option} must be from {least} to {most} {unit}, not {value}")
        if self.columns is not None and self.columns < 1:
            raise ValueError(f"columns must be at least 1, not {self.columns}")
        for option, ends in ("xlim", self.xlim), ("ylim", self.ylim):
            if ends is not None and not (np.shape(ends) == (2,) and _can_be_drawn(*ends)):
                raise ValueError(
                    f"{option} must be two finite numbers within ±{LARGEST:g} that differ visibly, the "
                    f"lower first, not {ends}"
                )
        for option, chosen in ("names", self.names), ("colors", self.colors):
            if not isinstance(chosen, Mapping | None):
                raise TypeError(f"{option} must be a dict, with the result's own names as its keys")
        for name, colour in (self.colors or {}).items():
            if not is_color_like(colour):
                raise ValueError(f"{colour!r}, for {name}, is not a colour; give one such as teal or #0072B2")
        if self.font is not None:
            try:
                font_manager.findfont(
                    font_manager.FontProperties(family=[self.font]), fallback_to_default=False
                )
            except ValueError:
                raise ValueError(f"no font named {self.font!r} is installed; try serif") from None

    @property
    def paper(self) -> bool:
        return self.style == "paper"

    def name(self, name: str, otherwise: str) -> str:
        return str((self.names or {}).get(name, otherwise))

    def texts(self) -> list[str]:
        """All that the author wrote."""
        return [*map(str, (self.names or {}).values()), *(self.titles or ()), self.title or ""]
