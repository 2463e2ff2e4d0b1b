"""A command line that can be pasted into a POSIX shell, PowerShell or the Windows prompt."""

import re
import shlex
from collections.abc import Iterable

_BARE = re.compile(r"[\w+=:./-]+", re.ASCII)
# What one of those shells would still act on between double quotes.
_ACTIVE = re.compile(r'["“”„$`\\!\n]|%.*%')
# What the Windows shells would act on between POSIX's single quotes.
_ACTIVE_ON_WINDOWS = re.compile(r"[&|<>^‘’‚‛\n]")
_NO_COMMAND = "# No quoting makes these names safe in every shell. Use the Python, or rename them."


def command_line(words: Iterable[str]) -> str:
    """Double quotes are the only ones that all three know. The rest is quoted for POSIX."""
    given = list(words)
    # A stray double quote in one word would lay the later ones bare too.
    if any(map(_ACTIVE.search, given)) and any(map(_ACTIVE_ON_WINDOWS.search, given)):
        return _NO_COMMAND
    return " ".join(map(_quoted, given))


def _quoted(word: str) -> str:
    if _BARE.fullmatch(word):
        return word
    return shlex.quote(word) if _ACTIVE.search(word) else f'"{word}"'
