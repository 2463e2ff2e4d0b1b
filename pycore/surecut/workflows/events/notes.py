"""How the labelled events were read, as findings."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from surecut.errors import listed, quoted
from surecut.events import EventRule, Templates, Variation
from surecut.events.reading.sampling import TrainingSample
from surecut.events.reading.shifted import Shifted
from surecut.events.reading.sources import Analysis
from surecut.events.reading.trained import CrossFitted
from surecut.findings import Finding
from surecut.schema.events import named_like_score
from surecut.workflows.events.columns import Copies, Roles, left_out
from surecut.workflows.wording import counted, percent


def reading_findings(
    rule: EventRule, analysis: Analysis, sample: TrainingSample, roles: Roles, copies: Copies
) -> Iterator[Finding]:
    proposal, labelling = roles.proposal, rule.labelling
    if suspects := [name for name in proposal.suspects if name in rule.columns]:
        yield Finding(
            "leakage",
            f"{listed(suspects)} alone tells the class of almost every event. If real events will "
            "not have it, leave it out with the features setting.",
            setting="features",
        )
    used = [*rule.columns, rule.event_id, analysis.group]
    if set(proposal.left_out) - set(used):
        yield Finding("unused_columns", left_out(proposal, used), setting="features")
    if labelling.weight:
        yield Finding("weighted", f"Events are weighted by {labelling.weight!r}.", setting="weight")
    yield from _unweighted_findings(rule)
    yield from _classifier_findings(rule)
    yield from _nuisance_findings(rule, analysis)
    if copies.rows:
        yield Finding(
            "copies",
            f"{counted(copies.rows, 'row')} repeat another. Their weights add to the yields, but "
            "they count once in the errors. If they are repeated by mistake, the yields are too "
            "large: remove them.",
            "caution" if copies.rows > sample.table.n_rows / 20 else "note",
        )
    if sample.observed:
        yield Finding(
            "observed_rows",
            f"{counted(sample.observed, 'row')} labelled as data are observed events, and were set "
            "aside. The fit job measures the signal in them.",
        )
    if sample.merged:
        message = f"Labels read as another spelling of a class: {listed(sample.merged)}."
        yield Finding("merged_spellings", message)


def sampling_findings(sample: TrainingSample, learnt_from: int) -> Iterator[Finding]:
    size, total = sample.table.n_rows, sample.counts.sum()
    if learnt_from < total:
        cells = "and the cells come" if learnt_from == size else "comes"
        yield Finding(
            "sampled",
            f"The classifier {cells} from a sample of {learnt_from:,} events. "
            f"The bins and templates use all {total:,.0f}.",
        )


def variation_findings(variations: tuple[Variation, ...]) -> Iterator[Finding]:
    if not variations:
        return
    sentences = [f"Weight variations: {listed(each.name for each in variations)}."]
    if factors := [each.name for each in variations if each.relative]:
        sentences.append(f"The columns of {listed(factors)} lie near 1, and multiply the weight.")
    if lopsided := [each.name for each in variations if not each.down]:
        sentences.append(f"{listed(lopsided)} has one side, and the other is its reflection.")
    yield Finding("variations", " ".join(sentences), setting="variation")


def _unweighted_findings(rule: EventRule) -> Iterator[Finding]:
    """Observed events under another name, such as SingleMuon, would be taken for a background."""
    plain = (rule.templates.yields == rule.templates.rows).all(axis=0)
    if rule.labelling.weight and plain.any() and np.count_nonzero(~plain) > 1:
        yield Finding(
            "unweighted_class",
            f"Every event of {listed(compress(rule.classes, plain))} has a weight of 1, unlike the "
            "other classes. If these are observed events, name or label them data.",
            "caution",
        )


def _classifier_findings(rule: EventRule) -> Iterator[Finding]:
    if not isinstance(rule.classifier, CrossFitted):
        return
    if rule.event_id:
        message = f"{quoted(rule.event_id)} keeps each event from the model that trained on it."
        yield Finding("event_id", message, setting="event_id")
    if scores := [name for name in rule.columns if named_like_score(name) and name.lower() != "p"]:
        yield Finding(
            "score_as_feature",
            f"{listed(scores)} is used as a feature of a new classifier. To cut it into intervals "
            "as it is, name it with the score setting.",
            setting="score",
        )


def _nuisance_findings(rule: EventRule, analysis: Analysis) -> Iterator[Finding]:
    yield from variation_findings(rule.labelling.variations)
    likelihood = rule.likelihood
    yield from (_shifted_finding(each, rule.templates) for each in analysis.shifted)
    for label, size in zip(likelihood.interest, likelihood.acceptances, strict=False):
        yield Finding(
            "uncertain_signal",
            f"{quoted(rule.classes[label])} is still what is measured. Its expected yield is known "
            f"to {percent(size)}, which adds to σ(μ) in quadrature.",
            setting="normalisation",
        )


def _shifted_finding(shifted: Shifted, templates: Templates) -> Finding:
    place, name = templates.variations.index(shifted.name), quoted(shifted.name)
    changes = np.array([templates.up[..., place], templates.down[..., place]]) - templates.yields
    totals = templates.yields.sum(axis=0)
    moved = np.flatnonzero(np.abs(changes).max(axis=(0, 1)) > 1e-9 * totals)
    if not moved.size:
        message = (
            f"The files of {name} fill the nominal templates, so it has no effect. Check them."
        )
        return Finding("shifted", message, "caution", "shifted")
    sentences = [f"{name} changes the shape of {listed(templates.classes[at] for at in moved)}."]
    sentences += [
        f"It moves the yield of {quoted(label)} by {up:+.1%} and {down:+.1%}."
        for label, up, down in zip(templates.classes, *changes.sum(axis=1) / totals, strict=True)
        if max(abs(up), abs(down)) >= 0.0005
    ]
    if shifted.down is None:
        sentences.append("It has one side, and the other is its reflection.")
    return Finding("shifted", " ".join(sentences), setting="shifted")
