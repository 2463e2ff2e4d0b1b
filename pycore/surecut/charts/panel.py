"""Several charts as one."""

from collections.abc import Sequence

from surecut.charts.chart import Chart, Spec

_OWN_LEGENDS = {"scale": dict.fromkeys(("color", "shape", "size", "strokeDash"), "independent")}


def panel(charts: Sequence[Chart]) -> Chart:
    """Wide charts each take a row, and the others follow in pairs."""
    narrow = [chart for chart in charts if not chart.wide]
    rows = [[chart] for chart in charts if chart.wide]
    rows += [narrow[start : start + 2] for start in range(0, len(narrow), 2)]
    spec = {
        "vconcat": [{"hconcat": [*map(_titled, row)], "resolve": _OWN_LEGENDS} for row in rows],
        "resolve": _OWN_LEGENDS,
    }
    titles = ", ".join(chart.title for chart in charts)
    return Chart("", titles, spec, wide=True, shows_rows=any(c.shows_rows for c in charts))


def _titled(chart: Chart) -> Spec:
    spec = chart.to_dict()
    del spec["config"]
    return {**spec, "title": {"text": chart.title, "anchor": "start"}}
