"""The settings of the binning job."""

from surecut.binning.fitting.problem import MAX_BINS
from surecut.parameters import Choice, Names, Number

BINS = Number(
    "bins", "Bins", 8, 2, 64, 1, 1, MAX_BINS, integer=True,
    help="More bins keep more information. It takes one more than there are parameters, so the "
    "default grows with them.",
)  # fmt: skip
WEIGHT = Names("weight", "Weight column", "Each row's weight. Without one, rows count equally.")
SCORES = Names(
    "scores",
    "Score columns",
    "One column for each parameter. By default, every column of numbers that is not an "
    "identifier, a label or a weight.",
    many=True,
)
INTEREST = Names(
    "interest",
    "Of interest",
    "What you want to measure. The rest is nuisance: fitted too, but only as well as this needs.",
    many=True,
)
CRITERION = Choice(
    "criterion",
    "Criterion",
    "auto",
    {
        "auto": "Automatic",
        "d": "D-optimal: all parameters",
        "profiled": "Profiled: those of interest",
        "trace": "Trace: the average direction",
    },
    help="What the bins should keep. Automatic is profiled if anything is of interest, else D.",
)
SOLVER = Choice(
    "solver",
    "Solver",
    "auto",
    {
        "auto": "Automatic",
        "exchange": "Exact exchange",
        "lloyd": "Guarded Lloyd",
        "kmeans": "k-means",
        "soft": "Soft Voronoi",
        "scalar": "Exact intervals (one parameter)",
    },
    help="How the bins are found. Automatic takes the best one for the criterion.",
)
HELD_OUT = Number(
    "held_out", "Held-out share", 0.2, 0, 0.5, 0.05, 0, 0.9, advanced=True,
    help="The share of rows kept out of a second, checking fit. With 0 there is no check.",
)  # fmt: skip
