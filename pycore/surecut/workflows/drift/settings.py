"""The files and settings of a drift check."""

from surecut.jobs import JOBS
from surecut.parameters import Names, Switch
from surecut.workflows.request import TABLE, Slot

REFERENCE = Slot(
    "reference",
    "Reference",
    (TABLE, *(kind for kind in JOBS["drift"].takes if kind != "monitor")),
    in_folder="reference.rule",
    help="The rows that new ones should look like, or a rule, which remembers its own.",
)
BATCHES = Slot(
    "batch",
    "New batches",
    many=True,
    optional=True,
    may_be_empty=True,
    help="Oldest first. With none, a dated table's later rows are compared with its earlier ones.",
)
RESUME = Slot(
    "resume",
    "Saved state",
    ("monitor",),
    option=True,
    help="Carry on from the last run, within the same false-alarm level.",
)

DATE = Names(
    "date", "Date column", help="Cut the new rows into a series of batches by this column."
)
UNTIL = Names(
    "until", "Reference up to", metavar="DATE",
    help="With one table, the last date of the reference. By default, it is the first half.",
)  # fmt: skip
IGNORE = Names("ignore", "Columns to ignore", help="Leave this column untested.", many=True)
INCLUDE = Names(
    "include", "Columns to test anyway", many=True, advanced=True,
    help="Test this column although it looks like an identifier or a date.",
)  # fmt: skip
GROUP = Names(
    "group", "Group column", advanced=True,
    help="Rows that share this value, such as one customer's, count as one observation.",
)  # fmt: skip
FOCUS = Names(
    "focus", "Batch in detail", metavar="NAME",
    help="The batch of a series to show in detail. By default, the last with an alarm.",
)  # fmt: skip
ONGOING = Switch(
    "ongoing", "More checks will follow",
    help="Keep part of the level for any number of later checks, and give a state to resume from.",
)  # fmt: skip
INDEPENDENT = Switch(
    "independent", "Rows are in no order", advanced=True,
    help="Neighbouring rows are alike only because the table was sorted, and not through time.",
)  # fmt: skip
