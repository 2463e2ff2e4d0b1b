"""A message names a setting as the command does. The page shows it by its control's label."""

import re
from collections.abc import Sequence

from surecut.parameters import Choice, Parameter

# A key may be an everyday word, and is then a setting's name only in these places.
_NAMED = re.compile(
    r"""(?<!['"\w])(?:
        \w+(?=\ settings?\b)
      | ^\w+(?=\ (?:must|takes|names)\b)
      | (?<=[Ss]et\ )\w+(?=\ to\b)
      | (?:(?<=a\ higher\ )|(?<=a\ lower\ ))\w+
      | \w+_\w+
    )(?!['"\w])""",
    re.VERBOSE,
)


def with_labels(message: str, parameters: Sequence[Parameter], setting: str | None) -> str:
    """If `setting` is a choice, its quoted values are replaced by their labels too."""
    labels = {parameter.key: f"“{parameter.label}”" for parameter in parameters}
    for parameter in parameters:
        if parameter.key == setting and isinstance(parameter, Choice):
            for value, label in parameter.options.items():
                message = message.replace(repr(value), f"“{label}”")
    return _NAMED.sub(lambda found: labels.get(found[0], found[0]), message)
