"""The steps of `surecut.binning.fit`: prepare the rows, run a solver, and assess its rule."""
