"""A calibration in a rule file."""

import numpy as np

from surecut.regression.band import ErrorBand
from surecut.regression.basis import Basis
from surecut.regression.calibration import Calibration
from surecut.regression.settings import SIDE
from surecut.regression.support import Support
from surecut.rulefile import Archive

_MOST_ROWS = 2**31 - 1
# The exponential of anything larger leaves no room for a factor.
_LARGEST_LOG = 700


def pack_calibration(calibration: Calibration) -> Archive:
    band, support = calibration.band, calibration.support
    arrays = {
        **vars(band.basis),
        "weights": band.weights,
        "limits": band.limits,
        "units": np.array([band.median, band.spread_floor]),
        "support": np.array([support.minimum, support.maximum]),
        "factors": calibration.factors,
        "ranks": calibration.ranks,
        "counts": calibration.counts,
    }
    manifest = {"side": calibration.side, "whole": support.whole}
    return Archive("calibration", manifest, arrays, version=2)


def unpack_calibration(archive: Archive, n_covariates: int, n_segments: int) -> Calibration:
    columns = archive.indices("columns", None, below=n_covariates)
    starts, lengths = (
        archive.floats("starts", len(columns), infinite=True),
        archive.floats("lengths", None),
    )
    weights, limits = archive.floats("weights", 4, len(columns) + 1), archive.floats("limits", 4, 2)
    median, floor = archive.floats("units", 2).tolist()
    minimum, maximum = archive.floats("support", 2, infinite=True).tolist()
    factors = archive.floats("factors", n_segments, infinite=True)
    side = SIDE.coerce(archive.manifest["side"])
    possible = (
        len(lengths) <= len(columns)
        and (lengths > 0).all()
        and np.isfinite(starts[: len(lengths)]).all()
        and (np.abs(limits[:3]) < _LARGEST_LOG).all()
        and floor >= 0
        and minimum <= maximum
        and (side != "both" or (factors >= 0).all())
    )
    if not possible:
        raise archive.damaged("its intervals have an impossible shape")
    return Calibration(
        ErrorBand(Basis(columns, starts, lengths), weights, limits, median, floor),
        side,
        Support(minimum, maximum, bool(archive.manifest["whole"])),
        factors,
        archive.indices("ranks", n_segments, least=1, below=_MOST_ROWS),
        archive.indices("counts", n_segments, below=_MOST_ROWS),
    )
