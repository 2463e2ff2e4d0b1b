"""What the names of files say, where each holds one sample: `ttbar.root`, `ttbar_jes_up.root`."""

import re
from collections.abc import Collection, Sequence

from surecut.schema.names import spaced

_SUFFIXES = re.compile(r"(\.[A-Za-z][A-Za-z0-9]{1,6})?(\.gz|\.zip)?$")
_SIDE = re.compile(r"(?P<rest>.*?) ?\b1? ?(?P<side>up|down|dn)")


def stem(file_name: str) -> str:
    return _SUFFIXES.sub("", file_name, count=1)


def class_in_name(file_name: str, classes: Collection[str]) -> str | None:
    """The longest class whose words the file's name holds."""
    text = f" {spaced(stem(file_name))} "
    return max((name for name in classes if f" {spaced(name)} " in text), key=len, default=None)


def names_both_sides(file_names: Sequence[str]) -> bool:
    """Whether some of these files are named as an upper side, and some as a lower."""
    matches = (_SIDE.fullmatch(spaced(stem(name))) for name in file_names)
    return len({match["side"] == "up" for match in matches if match}) > 1


def guess_shifted(file_names: Sequence[str], labelled: Collection[str]) -> list[str]:
    """Settings such as `jes=ttbar_jes_up.root:ttbar_jes_down.root`, for files that end in a side.

    Such a file must be `labelled`, or else be named after another: `up.root` may hold up quarks.
    """
    found = {name: _SIDE.fullmatch(spaced(stem(name))) for name in file_names}
    nominal = [stem(name) for name, match in found.items() if not match]
    pairs: dict[tuple[str, str], dict[bool, str]] = {}
    for name, match in found.items():
        if match and nominal and ((sample := class_in_name(name, nominal)) or name in labelled):
            rest = f" {match['rest']} ".replace(f" {spaced(sample or '')} ", " ", 1)
            key = ("_".join(rest.split()) or "shift", sample or "")
            pairs.setdefault(key, {})[match["side"] == "up"] = name
    return [
        f"{name}={':'.join(sides[up] for up in (True, False) if up in sides)}"
        for (name, _), sides in pairs.items()
    ]
