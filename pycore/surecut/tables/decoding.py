"""A stream of bytes as text, a piece at a time. Nothing is replaced or dropped in silence."""

import codecs
import io
import re
from collections.abc import Iterator

from surecut.errors import ContractError
from surecut.findings import Finding
from surecut.tables.limits import check_row
from surecut.tables.options import ReadOptions

# What Excel and Windows programs save as plain text, by region.
ENCODINGS = (
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("cp874", "cp932", "cp949", "gb18030", "big5", "mac_roman"),
)
# A few accented letters suit several of these about equally, and the first is the commonest.
PRIOR = {"cp1252": 1.6}
SAMPLE_LINES = 2_000

_BYTE_ORDER_MARKS = {codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
# No encoding above uses a byte below 0x30 in the middle of a character.
_WORD = re.compile(rb"[^\x00-\x2f;]+")
_OTHER_ALPHABET = re.compile("[\u0370-\u06ff\u0e00-\u0e7f]")
_AMONG_LATIN = re.compile(f"(?<=[A-Za-z]){_OTHER_ALPHABET.pattern}")


class Decoder:
    """UTF-8, unless `encoding` is given or the first bytes outside ASCII show another."""

    def __init__(self, name: str, options: ReadOptions) -> None:
        self.name, self.encoding, self._options = name, options.encoding, options
        self._guessed, self._lines_before = False, 0

    def pieces(self, stream: io.BufferedReader, size: int) -> Iterator[tuple[str, bool]]:
        """Whole lines, and whether they are the last. A pipe's lines come as they arrive."""
        self.encoding = self.encoding or _BYTE_ORDER_MARKS.get(stream.peek(2)[:2])
        is_wide = "\n".encode(self.encoding or "utf-8") != b"\n"
        narrowing = codecs.getincrementaldecoder(self.encoding or "utf-8")()
        read = stream.read if is_file(stream) else stream.read1
        pending, is_last = b"", False
        while not is_last:
            arrived = read(size)
            is_last = not arrived or (is_file(stream) and not stream.peek(1))
            try:
                pending += narrowing.decode(arrived, is_last).encode() if is_wide else arrived
            except UnicodeError:
                raise self._error(f"is not {self.encoding} text throughout") from None
            # A closing carriage return may be half of a line end.
            ended = pending.rstrip(b"\r")
            cut = len(pending) if is_last else max(ended.rfind(b"\n"), ended.rfind(b"\r")) + 1
            piece, pending = pending[:cut], pending[cut:]
            check_row(len(pending), self.name)
            yield (piece.decode() if is_wide else self._text(piece)).lstrip("\ufeff"), is_last

    @property
    def findings(self) -> tuple[Finding, ...]:
        if self.encoding is None or codecs.lookup(self.encoding).name.startswith("utf-8"):
            return ()
        doubt = " If letters look wrong, name its encoding." if self._guessed else ""
        message = f"{self.name} was read as {self.encoding}, not as UTF-8.{doubt}"
        return (Finding("encoding", message, setting="encoding"),)

    def _text(self, piece: bytes) -> str:
        try:
            text = self._decoded(piece)
        except ContractError as error:
            if self._options.on_bad_row and len(lines := piece.splitlines(keepends=True)) > 1:
                return "".join(map(self._text, lines))
            self._options.report(error)
            text = "\n"
        self._lines_before += piece.count(b"\n") or piece.count(b"\r")
        return text

    def _decoded(self, piece: bytes) -> str:
        if b"\0" in piece:
            line = self._line(piece, piece.index(b"\0"))
            raise self._error(
                f"has a NUL in line {line}: it is damaged there, is not text, or is UTF-16 without "
                "a byte-order mark"
            )
        if self.encoding is None and not piece.isascii():
            self.encoding = "utf-8" if _is_utf8(piece) else _detected(piece)
            self._guessed = self.encoding != "utf-8"
        if self._guessed:
            self._refuse_mixture(piece)
        try:
            return piece.decode(self.encoding or "ascii")
        except UnicodeDecodeError as error:
            line = self._line(piece, error.start)
            raise self._error(f"is not {self.encoding} text in line {line}") from None

    def _refuse_mixture(self, piece: bytes) -> None:
        """A word in another encoding is valid UTF-8 by chance now and then, but a third are not."""
        if piece.decode(errors="ignore").isascii():
            return
        words = _words_outside_ascii(piece)
        valid = list(filter(_is_utf8, words))
        if valid and 3 * len(valid) >= len(words):
            firsts = valid[0], next((word for word in words if not _is_utf8(word)), None)
            utf8, other = (
                word and f"line {self._line(piece, piece.find(word))}" for word in firsts
            )
            raise self._error(f"mixes encodings: {utf8} is UTF-8, and {other or 'the top'} is not")

    def _line(self, piece: bytes, offset: int) -> int:
        return self._lines_before + len((piece[:offset] + b".").splitlines())

    def _error(self, problem: str) -> ContractError:
        return ContractError(
            f"{self.name} {problem}. Save it as CSV (UTF-8), or name its encoding.",
            setting="encoding",
        )


def is_file(stream: io.BufferedReader) -> bool:
    return stream.seekable() and not stream.isatty()


def _is_utf8(content: bytes) -> bool:
    return len(content.decode(errors="ignore").encode()) == len(content)


def _words_outside_ascii(piece: bytes) -> list[bytes]:
    return [word for word in dict.fromkeys(_WORD.findall(piece)) if not word.isascii()]


def _detected(piece: bytes) -> str:
    import chardet

    lines = [line for line in piece.splitlines(keepends=True) if not line.isascii()]
    sample = b"".join(lines[:SAMPLE_LINES])
    found = chardet.detect_all(sample, True, include_encodings=ENCODINGS, compat_names=False)
    found.sort(key=lambda one: -one["confidence"] * PRIOR.get(one["encoding"] or "", 1))
    encodings = [one["encoding"] or "utf-8" for one in found]
    return next((name for name in encodings if not _mixes_alphabets(sample, name)), "cp1252")


def _mixes_alphabets(sample: bytes, encoding: str) -> bool:
    """Accents that are read in the wrong alphabet stand among Latin letters, as in `piиce`."""
    text = sample.decode(encoding, "replace")
    return 2 * len(_AMONG_LATIN.findall(text)) > len(_OTHER_ALPHABET.findall(text))
