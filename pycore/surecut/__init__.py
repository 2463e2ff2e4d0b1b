"""Turn a model's scores into a rule you can rely on.

Each job is one function that takes a file or a data frame and returns a `Result`. Start with
`help(surecut.certify)`. `load` opens a saved rule, and `run` runs a job by its command's name.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from surecut.errors import ContractError as ContractError
from surecut.errors import Question as Question
from surecut.errors import RefusalError as RefusalError
from surecut.errors import SurecutError as SurecutError
from surecut.findings import Finding as Finding
from surecut.jobs import JOBS, RULE_KINDS
from surecut.kinds import load as load

__version__ = "0.1.0"

if TYPE_CHECKING:
    # For editors and type checkers, which cannot follow the imports on first use below.
    from surecut import binning as binning
    from surecut import classifier as classifier
    from surecut import drift as drift
    from surecut import events as events
    from surecut import models as models
    from surecut import monitoring as monitoring
    from surecut import online as online
    from surecut import regression as regression
    from surecut import similarity as similarity
    from surecut import sklearn as sklearn
    from surecut.workflows import Result as Result
    from surecut.workflows import run as run
    from surecut.workflows.audit.api import audit as audit
    from surecut.workflows.bins.api import bin_scores as bin_scores
    from surecut.workflows.certify.api import certify as certify
    from surecut.workflows.drift.api import check_drift as check_drift
    from surecut.workflows.events.api import bin_events as bin_events
    from surecut.workflows.fit.api import fit_signal as fit_signal
    from surecut.workflows.intervals.api import intervals as intervals
    from surecut.workflows.recertify.api import recertify as recertify
    from surecut.workflows.similarity.api import certify_similarity as certify_similarity
    from surecut.workflows.stream.api import threshold_stream as threshold_stream
    from surecut.workflows.train.api import train as train
else:
    _SUBPACKAGES = sorted({kind.type.partition(".")[0] for kind in RULE_KINDS.values()})
    _HOMES = {
        **{job.function: f"workflows.{job.module}.api" for job in JOBS.values() if job.function},
        "Result": "workflows",
        "run": "workflows",
    }
    __all__ = ["ContractError", "Finding", "Question", "RefusalError", "SurecutError", "load"]
    __all__ += [*_HOMES, *_SUBPACKAGES]

    def __getattr__(name: str) -> object:
        # A job's modules are imported on first use, which keeps `import surecut` quick.
        if name in _HOMES:
            return getattr(import_module(f"surecut.{_HOMES[name]}"), name)
        # `sklearn` stays out of `__all__`, since importing it needs scikit-learn.
        if name in (*_SUBPACKAGES, "sklearn"):
            return import_module(f"surecut.{name}")
        raise AttributeError(f"module 'surecut' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
