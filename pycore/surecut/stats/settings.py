"""The settings that every certificate shares."""

from surecut.parameters import Choice, share

RISK = share(
    "risk", "Risk", 0.05, 0.005, 0.25, 0.005,
    "The largest share of wrong answers to allow, among the inputs that are answered.",
)  # fmt: skip
ABSTENTION = Choice(
    "abstention", "Threshold search", "staircase",
    {"staircase": "Exact staircase", "grid": "53-point grid"},
    "The staircase answers more. The grid's bounds hold for every risk at once.", advanced=True,
)  # fmt: skip
DELTA = share(
    "delta", "Chance of a false certificate", 0.05, 0.005, 0.2, 0.005,
    "The confidence of the certificate is 1 - delta.", advanced=True,
)  # fmt: skip
