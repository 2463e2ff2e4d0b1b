"""What training adds to a certification's view: the model, its columns and its robustness."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from surecut.errors import listed
from surecut.findings import Finding
from surecut.models.meaning import OFF_TOPIC_SHARE, Meaning
from surecut.workflows.train.choice import comparison_detail
from surecut.workflows.train.fitting import Trained
from surecut.workflows.view import Detail, View
from surecut.workflows.wording import counted, target

MOST_COLUMNS = 60
FEWEST_TO_LEARN = 3

_READ_AS = {
    "numeric": "Number",
    "categorical": "Category",
    "text": "Free text",
    "date": "Date",
    "identifier": "Identifier",
    "split": "Train or test mark",
    "constant": "Constant",
}


def training_view(certified: View, trained: Trained, notes: Sequence[Finding]) -> View:
    robustness, n_training = trained.robustness, len(trained.parts.training)
    return replace(
        certified,
        values=_values(certified, trained),
        findings=[*_cautions(trained), *certified.findings, *_data_notes(trained), *notes],
        charts=lambda: [*certified.charts(), *([robustness.chart()] if robustness else [])],
        details=[
            comparison_detail(trained.fit),
            _columns_detail(trained),
            *certified.details,
            *([robustness.detail()] if robustness else []),
        ],
        assumptions=[
            *certified.assumptions,
            f"The model was chosen and fitted on a separate {counted(n_training, 'row')}. Every "
            "column that it reads must be known at the moment of prediction.",
        ],
    )


def _values(certified: View, trained: Trained) -> dict[str, Any]:
    fit = trained.fit
    return {
        **certified.values,
        "rows": {"train": len(trained.parts.training), **certified.values["rows"]},
        "target": trained.labelled.target_name,
        "model": fit.model.predictor.kind,
        "models": {
            kind: {"accuracy": trial.score.accuracy, "brier": trial.score.brier}
            for kind, trial in fit.selection.trials.items()
        },
        "columns": dict(trained.labelled.kinds),
        "telltale_columns": list(trained.labelled.leaks),
        "encoder": fit.model.meaning.encoder.name if fit.model.meaning else None,
        **(trained.robustness.values() if trained.robustness else {}),
    }


def _cautions(trained: Trained) -> Iterator[Finding]:
    labelled = trained.labelled
    names, codes, _ = labelled.target
    counts = np.bincount(codes[trained.parts.training], minlength=len(names))
    if rare := [names[code] for code in np.flatnonzero(counts < FEWEST_TO_LEARN)]:
        yield Finding(
            "rare_classes",
            f"Fewer than {FEWEST_TO_LEARN} training rows are labelled {listed(rare)}, too few to "
            "learn from. Check the spelling, add rows, or merge rare classes.",
        )


def _data_notes(trained: Trained) -> Iterator[Finding]:
    labelled = trained.labelled
    yield from labelled.findings
    if meaning := trained.fit.model.meaning:
        yield Finding(
            "encoder",
            f"The rule carries the encoder {meaning.encoder.name}, which reads the first "
            f"{len(meaning.encoder.positions)} pieces of words in {listed(meaning.text_columns)}. "
            + _off_topic(meaning),
        )
    used = set(trained.fit.model.columns)
    if unused := [name for name in labelled.kinds if name not in used]:
        yield Finding(
            "unused_columns", f"Not learnt from: {listed(unused)}. The table of columns says why."
        )


def _off_topic(meaning: Meaning) -> str:
    columns = zip(meaning.text_columns, meaning.topics, strict=True)
    few = [name for name, topics in columns if not topics]
    gated = (
        f"A text far from all the training texts abstains, as do about {target(OFF_TOPIC_SHARE)} "
        "of ordinary ones."
    )
    ungated = f"There are too few different texts in {listed(few)} to tell which are off topic."
    return " ".join([gated] * any(meaning.topics) + [ungated] * bool(few))


def _columns_detail(trained: Trained) -> Detail:
    widths = {each.column: each.width for each in trained.fit.model.featuriser.encoders}
    kinds = trained.labelled.kinds
    # Unused columns first, so that a long table never hides one.
    names = sorted(kinds, key=widths.__contains__)[:MOST_COLUMNS]
    rows = [(name, _READ_AS[kinds[name]], f"{widths.get(name, 0):,}") for name in names]
    caption = (
        "Identifiers, train or test marks and constants give no features, and nor do words and "
        "categories that only one or two rows have. The text_col, category_col and number_col "
        "settings correct a reading."
    )
    if len(kinds) > len(names):
        caption += f" These are {len(names)} of {len(kinds):,} columns."
    return Detail("Columns", ("Column", "Read as", "Features"), rows, caption)
