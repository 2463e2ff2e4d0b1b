"""What every kind of rule has in common: it saves, loads and carries its evidence."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

from surecut.errors import ContractError, quoted
from surecut.files import write_bytes
from surecut.rulefile.archive import Archive


@dataclass(frozen=True, eq=False)
class Rule(ABC):
    """A fitted rule. `evidence` is the result it came with: promise, held-out figures, charts."""

    kind: ClassVar[str]
    suffix: ClassVar[str] = ".rule"
    # What its download is called.
    noun: ClassVar[str] = "Rule"

    evidence: Mapping[str, Any] | None = field(default=None, kw_only=True, repr=False)

    @abstractmethod
    def pack(self) -> Archive:
        """The rule as a manifest and arrays. Infinite values belong in the arrays."""

    @classmethod
    @abstractmethod
    def unpack(cls, archive: Archive) -> Self:
        """The inverse of `pack`. Checks everything that applying the rule will rely on."""

    @abstractmethod
    def facts(self) -> dict[str, str]:
        """What the rule takes and does, as labelled lines for `surecut inspect` and notebooks."""

    def to_bytes(self) -> bytes:
        archive = self.pack()
        if self.evidence is not None:
            archive = replace(archive, manifest={**archive.manifest, "evidence": self.evidence})
        return archive.to_bytes()

    def save(self, path: str | PathLike[str]) -> Path:
        """Write the rule, atomically. A path without a suffix is given the usual one."""
        file = Path(path)
        file = file if file.suffix else file.with_suffix(self.suffix)
        write_bytes(file, self.to_bytes())
        return file

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        return cls.from_archive(Archive.read(Path(path)))

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        if archive.kind != cls.kind:
            raise ContractError(
                f"{archive.name} holds a rule of kind {quoted(archive.kind)}, not {cls.kind!r}. "
                "Open it with surecut.load, which takes any kind."
            )
        try:
            return replace(cls.unpack(archive), evidence=archive.manifest.get("evidence"))
        except ContractError as error:
            if str(error).startswith(archive.name):
                raise
            raise archive.damaged(str(error).rstrip(".")) from error
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
            raise archive.damaged(f"its manifest has a missing or wrong entry ({error})") from error

    def __init_subclass__(cls) -> None:
        # A dataclass keeps a repr that its class already has. Its own would list every weight.
        cls.__repr__ = Rule.__repr__  # type: ignore[method-assign]

    def __repr__(self) -> str:
        facts = "; ".join(f"{label}: {text}" for label, text in self.facts().items())
        return f"<{type(self).__name__}. {facts}>"

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><th>{escape(label)}</th><td>{escape(text)}</td></tr>"
            for label, text in self.facts().items()
        )
        return f"<table><caption>Surecut {self.kind} rule</caption>{rows}</table>"
