"""A rule file's bytes to and from a manifest and named arrays. Nothing in a file is executed."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, Self

import numpy as np
from numpy.typing import NDArray

from surecut.errors import ContractError, quoted
from surecut.files import reading
from surecut.json_text import from_json
from surecut.numerics.arrays import Floats, Indices, array_from_npy

FORMAT_VERSIONS = (1, 2)
MAX_UNPACKED_BYTES = 1 << 30
MAX_MANIFEST_BYTES = 64 << 20
MANIFEST = "manifest.json"
# ScoreQuant's files name no kind.
DEFAULT_KIND = "binning"


@dataclass(frozen=True)
class Archive:
    """What a rule file holds. The accessors check what they return, and refuse a damaged file.

    `version` is the oldest format that has this layout, so that an older Surecut opens what it can
    apply correctly and refuses the rest by name.
    """

    kind: str
    manifest: Mapping[str, Any]
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    name: str = "The rule"
    version: int = 1

    def to_bytes(self) -> bytes:
        """The same archive always gives the same bytes."""
        manifest = {**self.manifest, "format_version": self.version, "kind": self.kind}
        members = {MANIFEST: json.dumps(manifest, allow_nan=False, sort_keys=True).encode()}
        for key, array in sorted(self.arrays.items()):
            member = io.BytesIO()
            np.save(member, array.astype(np.int64) if array.dtype.kind == "i" else array, False)
            members[f"{key}.npy"] = member.getvalue()
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as container:
            for name, content in members.items():
                container.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
        return packed.getvalue()

    @classmethod
    def read(cls, path: Path) -> Self:
        with reading(path) as file:
            return cls.unpack(file, path.name)

    @classmethod
    def unpack(cls, file: IO[bytes], name: str) -> Self:
        with _damage_refused(name), zipfile.ZipFile(file) as container:
            _check_members(container, name)
            manifest = from_json(_member(container, MANIFEST).decode("utf-8-sig"))
            version = manifest["format_version"]
            if version not in FORMAT_VERSIONS:
                raise ContractError(
                    f"{name} has format version {quoted(version)}, and this Surecut reads up to "
                    f"version {FORMAT_VERSIONS[-1]}. Upgrade Surecut to open it."
                )
            arrays = {
                member.removesuffix(".npy"): array_from_npy(_member(container, member))
                for member in container.namelist()
                if member.endswith(".npy")
            }
            return cls(
                str(manifest.get("kind", DEFAULT_KIND)), manifest, arrays, name, int(version)
            )

    def damaged(self, problem: str) -> ContractError:
        return _damaged(self.name, problem)

    def floats(self, key: str, *shape: int | None, infinite: bool = False) -> Floats:
        """An array of this shape (None: any length), free of NaN and, unless allowed, infinity."""
        array = self._shaped(key, shape, "f").astype(np.float64)
        if np.isnan(array).any() or (not infinite and np.isinf(array).any()):
            raise self.damaged(f"its array {key!r} holds a value that is not a finite number")
        return array

    def indices(self, key: str, *shape: int | None, below: int, least: int = 0) -> Indices:
        """An integer array of this shape whose values lie in [least, below)."""
        array = self._shaped(key, shape, "iu")
        if array.size and not (least <= array.min() and array.max() < below):
            raise self.damaged(f"its array {key!r} holds an index outside {least} to {below - 1}")
        return array.astype(np.intp)

    def texts(self, key: str) -> tuple[str, ...]:
        """A manifest entry that is a list of texts."""
        values = self.manifest.get(key)
        if not isinstance(values, list) or not all(isinstance(item, str) for item in values):
            raise self.damaged(f"its entry {key!r} is not a list of names")
        return tuple(values)

    def part(self, key: str) -> "Archive":
        """The archive that `with_parts` nested under `key`."""
        manifest = self.manifest[key]
        arrays = {
            name.removeprefix(f"{key}/"): array
            for name, array in self.arrays.items()
            if name.startswith(f"{key}/")
        }
        return Archive(manifest["kind"], manifest, arrays, self.name, self.version)

    def with_parts(self, **parts: "Archive") -> "Archive":
        manifest, arrays = dict(self.manifest), dict(self.arrays)
        for key, part in parts.items():
            manifest[key] = {**part.manifest, "kind": part.kind}
            arrays |= {f"{key}/{name}": array for name, array in part.arrays.items()}
        version = max([self.version, *(part.version for part in parts.values())])
        return Archive(self.kind, manifest, arrays, self.name, version)

    def _shaped(self, key: str, shape: tuple[int | None, ...], kinds: str) -> NDArray[Any]:
        if key not in self.arrays:
            raise self.damaged(f"its array {key!r} is missing")
        array = self.arrays[key]
        fits = array.ndim == len(shape) and all(
            needed in (None, found) for needed, found in zip(shape, array.shape, strict=True)
        )
        if not fits or array.dtype.kind not in kinds:
            raise self.damaged(f"its array {key!r} has shape {array.shape} and type {array.dtype}")
        return array


def is_rule_file(name: str, head: bytes) -> bool:
    """Whether a file is meant as a rule, going by its name and first bytes."""
    suffix = Path(name).suffix.lower()
    return suffix in (".rule", ".sqz") or (head.startswith(b"PK\3\4") and MANIFEST.encode() in head)


def _damaged(name: str, problem: str) -> ContractError:
    return ContractError(
        f"{name} is damaged or is not a rule file: {problem}. Download or save the rule again."
    )


@contextmanager
def _damage_refused(name: str) -> Iterator[None]:
    try:
        yield
    except ContractError:
        raise
    except zipfile.BadZipFile as error:
        raise _damaged(name, "it is not a whole, unaltered zip archive") from error
    except Exception as error:
        # zipfile, json and NumPy's header parser raise a dozen unrelated types on bad bytes.
        raise _damaged(name, "its manifest or one of its arrays cannot be read") from error


def _check_members(container: zipfile.ZipFile, name: str) -> None:
    members = container.infolist()
    if any(member.compress_type > zipfile.ZIP_DEFLATED for member in members):
        raise _damaged(name, "it uses a compression method other than deflate")
    sizes = [
        ("unpacks to", sum(member.file_size for member in members), MAX_UNPACKED_BYTES),
        ("has a manifest of", container.getinfo(MANIFEST).file_size, MAX_MANIFEST_BYTES),
    ]
    for what, size, limit in sizes:
        if size > limit:
            raise ContractError(
                f"{name} {what} {size >> 20:,} MB, and the limit is {limit >> 20:,} MB. "
                "Check that it is the rule you meant."
            )


def _member(container: zipfile.ZipFile, name: str) -> bytes:
    # Asking for the declared size keeps a member that lies about it from filling the memory.
    with container.open(name) as member:
        return member.read(container.getinfo(name).file_size)
