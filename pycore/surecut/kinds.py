"""The kinds of rule that a file can hold, and `load`, which opens any of them."""

from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from surecut.errors import ContractError, quoted

if TYPE_CHECKING:
    from surecut.rulefile import Archive, Rule

MODEL_FILE = "model.rule"

RULE_TYPES = {
    "binning": ("surecut.binning", "Quantizer"),
    "classifier": ("surecut.classifier", "ClassifierRule"),
    "events": ("surecut.events", "EventRule"),
    "model": ("surecut.models", "ModelRule"),
    "reference": ("surecut.drift", "Reference"),
    "similarity": ("surecut.similarity", "SimilarityRule"),
    "stream": ("surecut.online", "Checkpoint"),
}


def load(path: str | PathLike[str]) -> Any:
    """Open a saved rule of any kind, or the model in a folder written by `surecut train`."""
    from surecut.rulefile import Archive

    file = Path(path)
    return rule_from(Archive.read(file / MODEL_FILE if file.is_dir() else file))


def rule_from(archive: "Archive") -> "Rule":
    if archive.kind not in RULE_TYPES:
        raise ContractError(
            f"{archive.name} holds a rule of kind {quoted(archive.kind)}, which this version of "
            "Surecut does not know. Upgrade Surecut to open it."
        )
    module, name = RULE_TYPES[archive.kind]
    rule_type: type[Rule] = getattr(import_module(module), name)
    return rule_type.from_archive(archive)
