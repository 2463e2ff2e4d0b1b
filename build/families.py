"""The three families of jobs under which the landing screen shows the samples."""

from typing import NamedTuple


class Family(NamedTuple):
    """`expects` says which columns to bring, and `manual` is a page of docs/."""

    title: str
    expects: tuple[str, ...]
    manual: str
    jobs: tuple[str, ...] = ()


FAMILIES = (
    Family(
        "Trust a model",
        (
            "Bring a column of true labels and the model's scores, one column or one for each "
            "class. For a regression, bring predicted and actual numbers.",
            "No model yet? Bring a table with a column to predict.",
            "Later, drop the rule with new rows to apply it, audit it or check for drift.",
        ),
        "start",
    ),
    Family(
        "Threshold a stream",
        (
            "Bring a column of scores in time order, or a forecast and the actual value. A further "
            "column may name each row's series.",
        ),
        "online",
        ("stream",),
    ),
    Family(
        "Bin for inference",
        (
            "Bring events with a class label, their features and perhaps a weight. Or bring score "
            "vectors, with a column for each parameter.",
        ),
        "events",
        ("bin", "events", "fit", "templates"),
    ),
)


def family_of(job: str) -> Family:
    """A job that no family lists belongs to the first."""
    return next((family for family in FAMILIES if job in family.jobs), FAMILIES[0])
