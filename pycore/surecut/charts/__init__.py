"""Charts, each defined once as Vega-Lite: the page, notebooks and the report all draw these."""

from surecut.charts.chart import Chart, Spec, records

__all__ = ["Chart", "Spec", "records"]
