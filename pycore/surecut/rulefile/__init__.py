"""The one container for every rule: a zip of `manifest.json` and `.npy` arrays."""

from surecut.rulefile.archive import Archive, is_rule_file
from surecut.rulefile.hashing import HashedTexts, hiding_order
from surecut.rulefile.rule import Rule

__all__ = ["Archive", "HashedTexts", "Rule", "hiding_order", "is_rule_file"]
