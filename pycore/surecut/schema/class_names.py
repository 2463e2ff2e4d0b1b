"""Finding each class's column by name, as in `p_cat`, `P(cat)`, `logit_3` or plain `cat`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from surecut.schema.names import TOKEN
from surecut.tables import fold

_JOINT = re.compile(r"(?<=[^\W_])[\s_-]+(?=[^\W_])")
# No prefix or suffix has more tokens than this, which bounds the search in a long name.
_LONGEST_AFFIX = 8


def class_key(name: object) -> str:
    """The key under which a label and a column spell one class: `Credit card` and `credit_card`."""
    return fold(_JOINT.sub(" ", str(name)))


@dataclass(frozen=True)
class Family:
    """Columns named alike. `members` maps each to the part of its name that is the class.

    `matched` are the members whose class is among those that were looked for.
    """

    affix: str
    members: dict[str, str]
    matched: tuple[str, ...]

    def columns_for(self, classes: Sequence[str]) -> list[str] | None:
        """The column of each class, or None unless each has just one. An exact spelling wins."""
        exact = {self.members[column]: column for column in self.matched}
        counts = Counter(map(class_key, exact))
        loose = {class_key(name): exact[name] for name in exact if counts[class_key(name)] == 1}
        found = [exact.get(name) or loose.get(class_key(name)) for name in classes]
        columns = [column for column in found if column]
        return columns if len(set(columns)) == len(classes) else None


def families(columns: Sequence[str], classes: Sequence[str]) -> list[Family]:
    """Every way of reading the column names as prefix, class and suffix; most classes first."""
    keys = set(map(class_key, classes))
    matched: dict[tuple[str, str], list[str]] = defaultdict(list)
    for column in columns:
        for prefix, middle, suffix in _cuts(column):
            if class_key(middle) in keys:
                matched[prefix.lower(), suffix.lower()].append(column)
    most = max(map(len, matched.values()), default=0)
    # A pattern that fits under half as many classes as another is a coincidence.
    likely = sorted((-len(found), key) for key, found in matched.items() if 2 * len(found) > most)
    return [Family("".join(key), _members(columns, *key), tuple(matched[key])) for _, key in likely]


def _cuts(name: str) -> Iterator[tuple[str, str, str]]:
    edges = [0, *(token.end() for token in TOKEN.finditer(name))]
    for start in edges[: _LONGEST_AFFIX + 1]:
        for end in edges[-_LONGEST_AFFIX - 1 :]:
            middle = name[start:end]
            if middle and middle == middle.strip():
                yield name[:start], middle, name[end:]


def _members(columns: Sequence[str], prefix: str, suffix: str) -> dict[str, str]:
    pattern = re.compile(f"{re.escape(prefix)}(.+){re.escape(suffix)}", re.I | re.S)
    return {column: found[1] for column in columns if (found := pattern.fullmatch(column))}
