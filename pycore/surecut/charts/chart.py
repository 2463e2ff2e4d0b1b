"""A Vega-Lite specification with its title and caption, and the look that all charts share."""

import math
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from surecut.errors import ContractError, import_extra, quoted
from surecut.files import write_bytes

Spec: TypeAlias = dict[str, Any]

# Okabe and Ito's colour-blind-safe palette, ordered so that the first few suit light and dark.
BLUE, ORANGE, GREEN, RED, GREY = "#1f83c4", "#e69f00", "#009e73", "#d55e00", "#8a8f98"
PALETTE = (BLUE, ORANGE, GREEN, RED, "#cc79a7", "#56b4e9", "#c9bd2a", GREY)

STYLE: Spec = {
    "view": {"stroke": None},
    "range": {"category": list(PALETTE)},
    "mark": {"color": BLUE, "tooltip": True},
    "axis": {"labelFontSize": 11, "titleFontSize": 12, "titleFontWeight": 500, "tickCount": 6},
    "axisX": {"labelSeparation": 6},
    "legend": {"orient": "bottom", "labelFontSize": 12, "title": None, "labelLimit": 220},
}


@dataclass(frozen=True, eq=False)
class Chart:
    """`spec` is one view or one layered view, with inline data and no width: the host sets that.

    `shows_rows` marks a chart that plots individual rows. Rules and reports leave it out.
    """

    title: str
    caption: str
    spec: Spec
    wide: bool = False
    shows_rows: bool = False

    def to_dict(self) -> Spec:
        """The whole Vega-Lite specification."""
        return {
            "width": 760 if self.wide else 380,
            "height": 240,
            "description": f"{self.title}. {self.caption}",
            "config": STYLE,
            **self.spec,
        }

    def to_svg(self) -> str:
        vl_convert = _drawing_library()
        try:
            return str(vl_convert.vegalite_to_svg(self.to_dict(), allowed_base_urls=[]))
        except ValueError as error:
            raise ContractError(
                f"The chart {quoted(self.title)} cannot be drawn. If it came from a rule file, "
                "that file is damaged: save the rule again."
            ) from error

    def save(self, path: str | PathLike[str]) -> None:
        """Write the chart as `.svg` or `.png`."""
        file = Path(path)
        suffix = file.suffix.lower()
        if suffix not in (".svg", ".png"):
            raise ContractError(f"Cannot save a chart as {file.name}. End it in .svg or .png.")
        svg = self.to_svg()
        write_bytes(
            file, svg.encode() if suffix == ".svg" else _drawing_library().svg_to_png(svg, scale=2)
        )

    def _repr_mimebundle_(self, **_: object) -> dict[str, object]:
        spec = {**self.to_dict(), "title": self.title}
        return {"application/vnd.vegalite.v5+json": spec, "text/plain": self.title}


def _drawing_library() -> Any:
    return import_extra("vl_convert", extra="desktop", purpose="Drawing a chart")


def records(**columns: Any) -> Spec:
    """Equal-length columns as inline data: seven significant digits, and null if not finite.

    Keep users' names out of the keys, where Vega-Lite reads dots and brackets as paths.
    """
    lists = [[_short(item) for item in np.asarray(column).tolist()] for column in columns.values()]
    return {"values": [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]}


def axis(field: str, title: str, *, percent: bool = False, **scale: Any) -> Spec:
    """A quantitative x or y channel. Further keywords go to its scale."""
    channel: Spec = {"field": field, "type": "quantitative", "title": title, "scale": scale}
    return {**channel, "axis": {"format": "~%"}} if percent else channel


def guide(channel: str, value: float) -> Spec:
    """A dashed line at `value` on the "x" or "y" channel, as a layer."""
    return {
        "data": {"values": [{"guide": value}]},
        "mark": {"type": "rule", "color": GREY, "strokeDash": [4, 4], "tooltip": None},
        "encoding": {channel: {"field": "guide", "type": "quantitative"}},
    }


def _short(item: object) -> object:
    if not isinstance(item, float):
        return item
    return float(f"{item:.7g}") if math.isfinite(item) else None
