"""A report's charts, drawn in a process of their own.

The drawing library holds a JavaScript engine, which ends its process outright where virtual memory
is capped, as on batch farms. Some machines have no build of it at all.
"""

import json
import subprocess
import sys

import click

from surecut.findings import Finding
from surecut.workflows.report import report_html
from surecut.workflows.view import View

_DRAW = """
import json, sys, vl_convert
try:
    drawn = [vl_convert.vegalite_to_svg(s, allowed_base_urls=[]) for s in json.load(sys.stdin)]
except ValueError:
    drawn = None
json.dump(drawn, sys.stdout)
"""
_NO_CHARTS = Finding(
    "no_charts",
    "The report has no charts: vl-convert is not installed, or lacked virtual memory. "
    "Open the rule in the page to see them.",
)


def report_bytes(view: View) -> bytes:
    specs = json.dumps([chart.to_dict() for chart in view.shareable().charts()])
    # -P keeps the working folder's files from being imported.
    drawn = subprocess.run(
        [sys.executable, "-P", "-c", _DRAW], input=specs.encode(), capture_output=True, check=False
    )
    if drawn.returncode:
        click.echo(_NO_CHARTS.message, err=True)
        return report_html(view.with_findings(_NO_CHARTS), []).encode()
    # None stands for a damaged chart, which `report_html` then meets again and names.
    return report_html(view, json.loads(drawn.stdout)).encode()
