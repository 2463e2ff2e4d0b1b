"""The functions and result records named on ScoreQuant's API page, as a layer over the core.

They check their arguments, call the modules of `surecut.binning`, and arrange the answers in the
page's fields. Nothing in the core imports them. Import them from `surecut.binning`.
"""
