"""Which classifier a run trains on the events' features, and on how many of them."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

from surecut.desktop.ensemble import EnsembleTrainer
from surecut.desktop.trees import BoostingFamily, ForestFamily
from surecut.events import Labelling
from surecut.events.crossfit import FOLDS, MODEL_TITLES, Trainer, train_family, train_logistic
from surecut.events.reading.dataset import DataSet
from surecut.events.reading.sampling import TrainingSample, enlarged
from surecut.events.reading.trained import CrossFitted
from surecut.findings import Finding
from surecut.models import Featuriser, LinearModel
from surecut.models.ensemble import NETWORKS, Ensemble
from surecut.models.network import Network, fit_network
from surecut.numerics.backend import BACKEND
from surecut.parameters import SEED
from surecut.schema.events import feature_kinds
from surecut.steps import Steps
from surecut.workflows.events.settings import CLASSIFIER
from surecut.workflows.request import Request

SMALL = "small"

_IN_NUMPY: dict[str, tuple[Trainer, ...]] = {
    SMALL: (train_logistic, fit_network),
    Network.kind: (fit_network,),
    LinearModel.kind: (train_logistic,),
}
_TREES: dict[str, tuple[Trainer, ...]] = {
    family.kind: (partial(train_family, family),) for family in (ForestFamily(), BoostingFamily())
}


def trained_classifier(
    request: Request,
    data: DataSet,
    sample: TrainingSample,
    labelling: Labelling,
    features: tuple[str, ...],
    event_id: str | None,
) -> Steps[tuple[CrossFitted, int, list[Finding]]]:
    """The classifier, the number of events that it learnt from, and what would improve it."""
    choice, backend = request.choice(CLASSIFIER), "numpy"
    if choice == "auto" and request.in_browser:
        # Recorded as if it had been chosen, so that the page's command repeats the page's result.
        choice = request.used[CLASSIFIER.key] = SMALL
    if choice in _TREES:
        request.refuse_in_browser(f"{MODEL_TITLES[choice]} needs scikit-learn, on the desktop.")
    elif choice not in _IN_NUMPY:
        request.refuse_in_browser("An ensemble is too much for a browser tab.")
        backend = request.choice(BACKEND)
    seed = request.integer(SEED)
    classifier, n_rows = yield from request.stage(
        _trained, data, sample, labelling, features, event_id, choice, backend, seed
    )
    return classifier, n_rows, [*_findings(request, choice)]


def _trained(
    data: DataSet,
    sample: TrainingSample,
    labelling: Labelling,
    features: tuple[str, ...],
    event_id: str | None,
    choice: str,
    backend: str,
    seed: int,
) -> Steps[tuple[CrossFitted, int]]:
    table, trainers = sample.table, (_IN_NUMPY | _TREES).get(choice)
    kinds = feature_kinds(table, features)
    if trainers is None:
        width = max(Featuriser.fit(table, kinds).width, len(table.names))
        table = yield from enlarged(data, labelling.label, sample, width, seed)
        trainers = (EnsembleTrainer(backend, FOLDS),)
        # Logistic regression wins only on few events, where the ensemble fits some noise.
        if choice == "auto" and table is sample.table:
            trainers = (train_logistic, *trainers)
    fit = CrossFitted.fit(table, kinds, labelling.read(table), event_id, trainers, seed)
    return (yield from fit), table.n_rows


def _findings(request: Request, choice: str) -> Iterator[Finding]:
    if request.in_browser and request.settings.get(CLASSIFIER.key) in (None, "auto"):
        yield Finding(
            "small_classifier",
            f"The page fits a small classifier. The desktop averages {NETWORKS} wider networks and "
            "boosted trees, which often lowers the uncertainty by a few percent. For that, run "
            f"the command without --classifier {SMALL}. Its rule opens here.",
        )
    elif choice in ("auto", Ensemble.kind) and not find_spec("sklearn"):
        yield Finding("no_trees", "Install scikit-learn to add boosted trees to the networks.")
