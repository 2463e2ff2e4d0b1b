"""The settings of the binning job."""

from surecut.binning.fitting.problem import MAX_BINS
from surecut.parameters import Choice, Names, Number

BINS = Number(
    "bins",
    "Bins",
    default=8,
    low=2,
    high=64,
    step=1,
    minimum=1,
    maximum=MAX_BINS,
    integer=True,
    help="More bins keep more information. It takes one more than there are parameters.",
    default_text="8, or more for many parameters",
)
WEIGHT = Names(
    "weight", "Weight column", help="Each row's weight. Without one, rows count equally."
)
SCORES = Names(
    "scores",
    "Score columns",
    help="One column for each parameter. By default, every column of numbers that is not an "
    "identifier, a label or a weight.",
    many=True,
)
INTEREST = Names(
    "interest",
    "Of interest",
    help="What you want to measure. The rest is nuisance: fitted too, but only as well as this "
    "needs.",
    many=True,
)
CRITERION = Choice(
    "criterion",
    "Criterion",
    default="auto",
    options={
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
    default="auto",
    options={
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
    "held_out",
    "Held-out share",
    default=0.2,
    low=0,
    high=0.5,
    step=0.05,
    minimum=0,
    maximum=0.9,
    advanced=True,
    help="The share of rows kept out of a second, checking fit. With 0 there is no check.",
)
