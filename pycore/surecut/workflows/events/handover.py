"""The files that take templates on to the fit itself."""

import json

from surecut.events import Likelihood, Templates, pyhf_workspace
from surecut.tables import csv_bytes
from surecut.workflows.result import Output
from surecut.workflows.workflow import Destination

TEMPLATES = Destination("templates", "templates", "OUT.csv", "Write the templates here, as CSV.")
PYHF = Destination("pyhf", "pyhf", "OUT.json", "Write the templates here, as a pyhf workspace.")


def handover(templates: Templates, likelihood: Likelihood) -> dict[str, Output]:
    def workspace() -> bytes:
        return json.dumps(pyhf_workspace(templates, likelihood), indent=1).encode()

    return {
        "templates": Output("Templates", "templates.csv", lambda: csv_bytes(templates.table())),
        "pyhf": Output("pyhf workspace", "workspace.json", workspace),
    }
