"""A command line that can be pasted into a POSIX shell, PowerShell or the Windows prompt."""

import re
import shlex
from collections.abc import Iterable

_BARE = re.compile(r"[\w+=:./-]+", re.ASCII)
# What one of those shells would still act on between double quotes.
_ACTIVE = re.compile(r'["“”„$`\\!\n]|%.*%')


def command_line(words: Iterable[str]) -> str:
    """Double quotes are the only ones that all three know. The rest is quoted for POSIX."""
    return " ".join(
        word
        if _BARE.fullmatch(word)
        else shlex.quote(word)
        if _ACTIVE.search(word)
        else f'"{word}"'
        for word in words
    )
