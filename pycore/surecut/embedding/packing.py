"""Texts laid end to end in lines of one length, so that hardly any work is spent on padding."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from surecut.numerics.arrays import Indices

SHORTEST_LINE = 64


class Block(NamedTuple):
    """For each place in [lines, length]: its token, its position in its text, and that text's
    number. Padding belongs to text -1."""

    tokens: Indices
    positions: Indices
    texts: Indices


def packed(texts: Sequence[Sequence[int]], block_tokens: int, trim: bool) -> Iterator[Block]:
    """Blocks of about `block_tokens` places. To `trim` is to make the lines no longer than the
    longest text; otherwise blocks have only a few shapes, each of which must be compiled."""
    waiting = sorted(range(len(texts)), key=lambda number: len(texts[number]))
    lengths = [len(texts[number]) for number in waiting]
    while waiting:
        length = lengths[-1] if trim else max(SHORTEST_LINE, 1 << (lengths[-1] - 1).bit_length())
        places = np.zeros((3, max(block_tokens // length, 1), length), np.intp)
        places[2] = -1
        for tokens, positions, numbers in places.swapaxes(0, 1):
            start = 0
            # The longest text that still fits goes next.
            while fitting := bisect_right(lengths, length - start):
                size, number = lengths.pop(fitting - 1), waiting.pop(fitting - 1)
                run = slice(start, start := start + size)
                tokens[run], positions[run], numbers[run] = texts[number], np.arange(size), number
        if trim:
            places = places[:, places[2, :, 0] >= 0]
        yield Block(*places)
