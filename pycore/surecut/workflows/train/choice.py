"""Which models a run compares, and the table that shows how they did."""

from importlib.util import find_spec

from surecut.desktop.ensemble import EnsembleFamily
from surecut.desktop.trees import BoostingFamily, ForestFamily
from surecut.findings import Finding
from surecut.models import TITLES, Family, LinearModel, LogisticFamily
from surecut.models.model import ModelFit
from surecut.numerics.backend import BACKEND
from surecut.parameters import Choice
from surecut.workflows.encoder import HOW_TO_ADD
from surecut.workflows.request import Request
from surecut.workflows.view import Detail
from surecut.workflows.wording import counted, percent

MODEL = Choice(
    "model",
    "Model",
    default="auto",
    options={"auto": "Best available", **TITLES},
    help="The kind of model. By default they are compared, and the best is kept.",
    advanced=True,
)
_LOGISTIC = {name: LogisticFamily(name) for name in BACKEND.options}
_ENSEMBLE = {name: EnsembleFamily(name) for name in BACKEND.options}
_TREES: tuple[Family, ...] = (ForestFamily(), BoostingFamily())


def chosen_families(request: Request, backend: str = "auto") -> tuple[Family, ...]:
    """The same objects for the same settings, so that they can be a stage's arguments."""
    # A tab compares nothing, and the command that it offers must fit the same model.
    choice = request.choice(MODEL, LinearModel.kind if request.in_browser else None)
    request.offered[MODEL.key] = tuple(TITLES)
    if trees := tuple(family for family in _TREES if family.kind == choice):
        request.refuse_in_browser(f"{TITLES[choice]} is fitted by scikit-learn, on the desktop.")
        return trees
    if choice == EnsembleFamily.kind:
        request.refuse_in_browser("An ensemble is too much for a browser tab.")
        return (_ENSEMBLE[backend],)
    if choice == LinearModel.kind or request.in_browser:
        return (_LOGISTIC[backend],)
    return (_LOGISTIC[backend], *(_TREES if find_spec("sklearn") else ()), _ENSEMBLE[backend])


def comparison_notes(request: Request, fit: ModelFit) -> list[Finding]:
    compared = {*fit.selection.trials, *fit.selection.skipped}
    if request.settings.get(MODEL.key, "auto") != "auto" or BoostingFamily.kind in compared:
        return []
    note = "No trees were tried. Install scikit-learn to also compare a forest and boosting."
    if request.in_browser:
        note = (
            "Only logistic regression was tried. Without --model, the desktop command also "
            "compares a random forest, gradient boosting and an ensemble of networks."
        )
    return [Finding("one_model", note)]


def encoder_notes(fit: ModelFit) -> list[Finding]:
    if fit.meaning or all(each.kind != "text" for each in fit.model.featuriser.encoders):
        return []
    note = (
        "The model knows only the words of its training texts. A pretrained encoder usually "
        f"answers more rows, and abstains on texts that are off topic. {HOW_TO_ADD}"
    )
    return [Finding("no_encoder", note)]


def comparison_detail(fit: ModelFit) -> Detail:
    selection = fit.selection
    rows = [
        (
            TITLES[kind] + (" (chosen)" if kind == fit.model.predictor.kind else ""),
            percent(trial.score.accuracy),
            f"{trial.score.brier:.4f}",
            trial.setting,
        )
        for kind, trial in selection.trials.items()
    ]
    if fit.meaning:
        alone, pooled = fit.meaning.alone, fit.meaning.pooled
        words, meaning = fit.meaning.meaning.weights
        weights = f"weights {words:.2f} for the words, {meaning:.2f} for the encoder"
        rows += [
            (title, percent(score.accuracy), f"{score.brier:.4f}", setting)
            for title, score, setting in (
                ("The encoder alone", alone.score, alone.setting),
                ("Both together (used)", pooled, weights),
            )
        ]
    rows += [
        (TITLES[kind], "–", "–", f"skipped: {reason}") for kind, reason in selection.skipped.items()
    ]
    caption = (
        f"Scored on {counted(selection.held_out, 'training row')} that were held out. The lowest "
        "Brier score (squared error of the probabilities) wins, and logistic regression keeps a "
        "near tie. An ensemble must clearly beat the rest. The winner is refitted on all the "
        "training rows."
    )
    if selection.skipped:
        caption += " To fit a skipped model anyway, name it in the model setting."
    return Detail("Models compared", ("Model", "Accuracy", "Brier", "Setting"), rows, caption)
