"""One workflow per job: files and settings in; a sentence, figures, charts and a rule out.

The command line and the page are built from these descriptions and call nothing else.
"""

from surecut.workflows.result import Result
from surecut.workflows.runner import run

__all__ = ["Result", "run"]
