"""A promise about one class, in place of one about all answers: for `certify` and `train`."""

from surecut.workflows.certify.deciding.again import recertify
from surecut.workflows.certify.deciding.applying import APPLICATION

__all__ = ["APPLICATION", "recertify"]
