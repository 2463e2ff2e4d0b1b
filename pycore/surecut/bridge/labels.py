"""A message names a setting or a job as the command does. The page shows what is on its screen."""

import re
from collections.abc import Sequence

from surecut.jobs import JOBS
from surecut.parameters import Choice, Parameter

# A key may be an everyday word, and is then a setting's name only in these places.
_NAMED = re.compile(
    r"""(?<!\w)(?:
        '[^']*'(?!\w) | "[^"]*"(?!\w) | `[^`]*`  # The user's words, and code, are passed over.
      | [\w-]+(?:\.[A-Za-z]\w*)+  # So are the names of files.
      | \w+(?=(?:,\ \w+)*(?:\ (?:and|or)\ \w+)?\ settings\b)
      | \w+(?=(?:\ or\ \w+)?\ setting\b)
      | ^\w+(?=\ (?:must|takes|names)\b)
      | (?<=[Ss]et\ )\w+(?=\ to\b(?!.*\ on\ the\ desktop))  # There it has no label.
      | (?:(?<=a\ higher\ )|(?<=a\ lower\ ))\w+
      | \w+_\w+ | alpha | delta | fpr
      | surecut\ \w+
    )(?!\w)""",
    re.VERBOSE,
)
_AS_OPTIONS = re.compile(r", as with --[\w-]+(?: (?:--[\w-]+|[\d.]*\d))*")
_JOB_TITLES = {f"surecut {name}": f"the job “{job.title}”" for name, job in JOBS.items()}


def with_labels(message: str, parameters: Sequence[Parameter], setting: str | None = None) -> str:
    """If `setting` is a choice, its quoted values are replaced by their labels too.

    Of two `parameters` with one key, the first counts.
    """
    labels = {parameter.key: f"“{parameter.label}”" for parameter in reversed(parameters)}
    for parameter in parameters:
        if parameter.key == setting and isinstance(parameter, Choice):
            for value, label in parameter.options.items():
                message = message.replace(repr(value), f"“{label}”")
    labels |= _JOB_TITLES
    return _NAMED.sub(lambda found: labels.get(found[0], found[0]), _AS_OPTIONS.sub("", message))
