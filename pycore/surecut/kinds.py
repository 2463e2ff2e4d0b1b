"""Opening a saved rule of any kind."""

import io
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from surecut.errors import ContractError, quoted
from surecut.jobs import RULE_KINDS

if TYPE_CHECKING:
    from surecut.rulefile import Archive, Rule

MODEL_FILE = "model.rule"


def load(path: str | PathLike[str] | bytes | bytearray | memoryview) -> Any:
    """Open a saved rule of any kind. Nothing in the file is run: it holds JSON and arrays.

    Parameters
    ----------
    path : path or bytes
        A rule file, a folder written by ``surecut train``, or the content of a rule file, as a
        database or an object store gives it.

    Returns
    -------
    Rule
        Its ``kind`` says which, and ``facts()`` what it takes and does.

    Examples
    --------
    >>> import numpy as np, surecut
    >>> scores = np.random.default_rng(0).normal(size=(500, 1))
    >>> content = surecut.bin_scores(scores, bins=4).rule.to_bytes()
    >>> surecut.load(content).n_bins
    4
    """
    from surecut.rulefile import Archive

    if isinstance(path, bytes | bytearray | memoryview):
        return rule_from(Archive.unpack(io.BytesIO(path), "The content"))
    file = Path(path)
    return rule_from(Archive.read(file / MODEL_FILE if file.is_dir() else file))


def rule_from(archive: "Archive") -> "Rule":
    if archive.kind not in RULE_KINDS:
        raise ContractError(
            f"{archive.name} holds a rule of kind {quoted(archive.kind)}, which this version of "
            "Surecut does not know. Upgrade Surecut to open it."
        )
    module, _, name = RULE_KINDS[archive.kind].type.rpartition(".")
    rule_type: type[Rule] = getattr(import_module(f"surecut.{module}"), name)
    return rule_type.from_archive(archive)
