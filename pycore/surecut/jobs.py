"""One record for each job: all that is known about it before its code is imported.

The command, the page, `surecut.run`, the typed functions and `surecut.load` all read this list.
"""

from typing import Literal, NamedTuple


class RuleKind(NamedTuple):
    """A kind of rule: its name in a rule file, and its class as `subpackage.Class`.

    If it `predicts`, the module of the job that makes it defines `APPLICATION`. A kind that several
    jobs make names its own `module`.
    """

    name: str
    type: str
    predicts: bool = True
    module: str = ""


class Job(NamedTuple):
    """A job. Its `module`, under `surecut.workflows`, defines `WORKFLOW`.

    `question` is what it answers, in the user's words.
    `function` is its typed function, which `api.py` in that module defines. It `makes` a kind of
    rule. The page offers it for so many `tables`, and for a table beside a rule of a kind that it
    `takes`. A job that is a `variant_of` another shares that one's command, and runs when one of
    its own options is given. The page imports the packages in `loads` one at a time before the
    module, and hears Cancel between them.
    """

    name: str
    module: str
    title: str
    question: str
    summary: str
    function: str | None = None
    makes: RuleKind | None = None
    takes: tuple[str, ...] = ()
    tables: tuple[Literal["one", "several"], ...] = ()
    variant_of: str | None = None
    on_cluster: bool = False
    loads: tuple[str, ...] = ()

    @property
    def command(self) -> str:
        return self.variant_of or self.name


# These have `promises`, `signals` and a `baseline`, and their job's module defines `recertify`.
_PROMISING = ("classifier", "model", "decision", "intervals", "similarity")

_JOBS = (
    Job(
        "certify",
        module="certify",
        title="Trust a classifier",
        question="Which answers can I trust?",
        summary="Turn a classifier's scores into answers with a certified error or recall.",
        function="certify",
        makes=RuleKind("classifier", "classifier.ClassifierRule"),
        tables=("one",),
    ),
    Job(
        "train",
        module="train",
        title="Train and certify",
        question="Can one column be predicted from the others?",
        summary="Train a classifier on a labelled table, then calibrate and certify it.",
        function="train",
        makes=RuleKind("model", "models.ModelRule"),
        tables=("one", "several"),
    ),
    Job(
        "intervals",
        module="intervals",
        title="Intervals for a regression",
        question="How far off can a predicted number be?",
        summary="Put intervals with a certified coverage around predicted numbers.",
        function="intervals",
        makes=RuleKind("intervals", "regression.IntervalRule"),
        tables=("one",),
    ),
    Job(
        "stream",
        module="stream",
        title="Threshold a stream",
        question="Which values are unusually high, as they arrive?",
        summary="Keep a threshold at its miss rate while a stream of scores moves.",
        function="threshold_stream",
        makes=RuleKind("stream", "online.Checkpoint", predicts=False),
        takes=("stream",),
        tables=("one",),
    ),
    Job(
        "audit",
        module="audit",
        title="Audit a rule",
        question="Does the rule still keep its promise?",
        summary="Check whether a rule still keeps its promise, on newly labelled rows.",
        function="audit",
        makes=RuleKind("monitor", "monitoring.Monitor", predicts=False),
        takes=(*_PROMISING, "monitor"),
    ),
    Job(
        "recertify",
        module="recertify",
        title="Certify again",
        question="What can the same model promise now?",
        summary="Keep a rule's model, and fit its calibration and cuts again on fresh labels.",
        function="recertify",
        takes=_PROMISING,
    ),
    Job(
        "drift",
        module="drift",
        title="Check for drift",
        question="Have the data changed?",
        summary="Test whether new batches still look like the reference.",
        function="check_drift",
        makes=RuleKind("reference", "drift.Reference", predicts=False),
        takes=("reference", *_PROMISING, "monitor"),
        tables=("one", "several"),
    ),
    Job(
        "similarity",
        module="similarity",
        title="Certify a similarity cut-off",
        question="How similar is similar enough?",
        summary="Find the lowest similarity cut-off with a certified precision.",
        function="certify_similarity",
        makes=RuleKind("similarity", "similarity.SimilarityRule"),
        tables=("one", "several"),
    ),
    Job(
        "bin",
        module="bins",
        title="Bin for inference",
        question="Which few bins keep the information in these scores?",
        summary="Find a few bins that keep the information in score vectors or labelled events.",
        function="bin_scores",
        makes=RuleKind("binning", "binning.Quantizer"),
        on_cluster=True,
        tables=("one",),
    ),
    Job(
        "events",
        module="events",
        title="Bin labelled events",
        question="How well can a signal be measured in a few bins?",
        summary="Go from labelled events to bins, templates and an expected uncertainty.",
        function="bin_events",
        makes=RuleKind("events", "events.EventRule"),
        variant_of="bin",
        on_cluster=True,
        tables=("one", "several"),
        loads=("numpy.random", "surecut.models", "surecut.binning"),
    ),
    Job(
        "predict",
        module="predict",
        title="Apply a rule",
        question="What does the rule say about these rows?",
        summary="Apply a saved rule to new rows.",
        on_cluster=True,
    ),
    Job(
        "fit",
        module="fit",
        title="Fit a signal",
        question="How much signal is in these events?",
        summary="Fit an events rule to observed events: the signal, its significance and limit.",
        function="fit_signal",
        takes=("events",),
        on_cluster=True,
    ),
    Job(
        "templates",
        module="events.refill",
        title="Fill templates",
        question="How do these events fill the rule's bins?",
        summary="Fill an events rule's templates from other labelled events, of any number.",
        takes=("events",),
        on_cluster=True,
    ),
    Job(
        "inspect",
        module="inspect",
        title="Inspect a rule",
        question="What does this rule promise?",
        summary="Show a rule's promise and held-out figures.",
    ),
)

JOBS = {job.name: job for job in _JOBS}
RULE_KINDS = {job.makes.name: job.makes for job in _JOBS if job.makes}
RULE_KINDS["decision"] = RuleKind("decision", "decisions.DecisionRule", module="certify.deciding")
PREDICTING_KINDS = tuple(name for name, kind in RULE_KINDS.items() if kind.predicts)


def jobs_taking(kind: str) -> list[str]:
    """The jobs that take a rule of this kind beside a table, likeliest first."""
    others = [job.name for job in _JOBS if kind in job.takes]
    return ["predict", *others] if kind in PREDICTING_KINDS else others
