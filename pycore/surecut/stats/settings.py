"""The settings that every certificate shares."""

from surecut.parameters import Choice, share

RISK = share(
    "risk",
    "Risk",
    default=0.05,
    low=0.005,
    high=0.25,
    step=0.005,
    help="The largest share of wrong answers to allow, among the inputs that are answered.",
)
ABSTENTION = Choice(
    "abstention",
    "Threshold search",
    default="staircase",
    options={"staircase": "Exact staircase", "grid": "53-point grid"},
    help="The staircase answers more. The grid's bounds hold for every risk at once.",
    advanced=True,
)
DELTA = share(
    "delta",
    "Chance of a false certificate",
    default=0.05,
    low=0.005,
    high=0.2,
    step=0.005,
    help="The confidence of the certificate is 1 minus this.",
    advanced=True,
)
