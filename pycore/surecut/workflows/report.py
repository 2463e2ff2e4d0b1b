"""A view as one self-contained HTML file, with no script and none of the user's rows."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from datetime import date
from html import escape

from surecut import __version__
from surecut.charts import Chart
from surecut.workflows.view import Detail, Figure, View

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1b2230; background: #fff;
       max-width: 56rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.45rem; line-height: 1.3; border-left: 5px solid #00805e; padding-left: 1rem; }
h1.caution { border-color: #c98200; } h1.alarm, h1.void { border-color: #c2410c; }
h2 { font-size: 1.1rem; margin: 2rem 0 .5rem; break-after: avoid; }
header, footer, small, figcaption, caption { color: #535d6e; font-size: .85rem; }
footer { margin-top: 2rem; }
dl, .charts { display: grid; gap: 1rem 1.5rem; }
dl { grid-template-columns: repeat(auto-fill, minmax(14rem, 1fr)); }
.charts { grid-template-columns: repeat(auto-fit, minmax(18rem, 1fr)); margin-top: 1.5rem; }
dd, figure { margin: 0; } dd b { display: block; font-size: 1.4rem; }
figure b { display: block; color: #1b2230; font-size: 1rem; }
.wide { grid-column: 1 / -1; } img { max-width: 100%; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
caption { text-align: left; }
th, td { text-align: left; padding: .2rem 1.2rem .2rem 0; border-bottom: 1px solid #dde1e8; }
figure, tr, dl div { break-inside: avoid; }
@media print { body { margin: 0; font-size: 10.5pt; } }
"""


def report_html(view: View, drawings: Sequence[str] | None = None) -> str:
    """`drawings` are the SVGs of the shareable charts, where the caller has drawn them."""
    files = ", ".join(view.provenance.files) if view.provenance else ""
    title = escape(" · ".join(filter(None, ["Surecut report", files, date.today().isoformat()])))
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{STYLE}</style>
<header>{title}</header>
<main>{view_html(view.shareable(), drawings)}</main>
<footer>Made with Surecut {__version__}.</footer>
</html>
"""


def view_html(view: View, drawings: Sequence[str] | None = None) -> str:
    charts = view.shareable().charts()
    if drawings is None:
        drawings = [chart.to_svg() for chart in charts]
    parts = [
        f'<h1 class="{view.tone}">{escape(view.headline)}</h1>',
        f"<dl>{''.join(map(_figure, view.figures))}</dl>",
        _bullets("", [finding.message for finding in view.remarks]),
        _bullets("What this rests on", view.assumptions),
        f'<div class="charts">{"".join(map(_chart, charts, drawings))}</div>',
        *map(_detail, view.details),
    ]
    if view.provenance:
        lines = [f"{label}: {text}" for label, text in view.provenance.lines()]
        parts.append(_bullets("What this came from", lines))
    return "\n".join(parts)


def _wrapped(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _bullets(title: str, texts: Sequence[str]) -> str:
    heading = f"<h2>{title}</h2>" if title else ""
    return f"{heading}<ul>{_wrapped('li', texts)}</ul>" if texts else ""


def _figure(figure: Figure) -> str:
    return (
        f"<div><dt>{escape(figure.label)}</dt>"
        f"<dd><b>{escape(figure.text)}</b><small>{escape(figure.help)}</small></dd></div>"
    )


def _chart(chart: Chart, svg: str) -> str:
    # As an image, an SVG can neither run a script nor follow a link.
    source = "data:image/svg+xml;base64," + b64encode(svg.encode()).decode()
    return (
        f'<figure class="{"wide" if chart.wide else ""}">'
        f"<figcaption><b>{escape(chart.title)}</b>{escape(chart.caption)}</figcaption>"
        f'<img alt="{escape(chart.title)}" src="{source}"></figure>'
    )


def _detail(detail: Detail) -> str:
    rows = "".join(f"<tr>{_wrapped('td', row)}</tr>" for row in detail.rows)
    return (
        f"<h2>{escape(detail.title)}</h2><table><caption>{escape(detail.caption)}</caption>"
        f"<thead><tr>{_wrapped('th', detail.header)}</tr></thead>{rows}</table>"
    )
