import io
import json
import zipfile
from contextlib import nullcontext

import numpy as np
import pytest

from surecut import ContractError
from surecut.kinds import rule_from
from surecut.rulefile import Archive, archive

SAVED = Archive("test", {"names": ["a"]}, {"x": np.eye(2), "i": np.arange(3)}).to_bytes()


def unpack(content):
    return Archive.unpack(io.BytesIO(content), "my.rule")


def zipped(manifest, **members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as container:
        container.writestr("manifest.json", json.dumps(manifest))
        for name, member in members.items():
            container.writestr(f"{name}.npy", member)
    return content.getvalue()


def test_round_trip_is_byte_for_byte():
    opened = unpack(SAVED)
    assert opened.texts("names") == ("a",)
    assert opened.floats("x", 2, None).tolist() == [[1, 0], [0, 1]]
    assert opened.to_bytes() == SAVED


@pytest.mark.parametrize(("depth", "opens"), [(99, True), (100, False)])
def test_a_deeply_nested_manifest_is_refused_before_it_is_parsed(depth, opens):
    content = zipped({"format_version": 1, "deep": json.loads("[" * depth + "]" * depth)})
    with nullcontext() if opens else pytest.raises(ContractError, match="is damaged"):
        unpack(content)


def test_every_truncation_is_refused():
    for length in range(len(SAVED)):
        with pytest.raises(ContractError, match=r"my\.rule is damaged"):
            unpack(SAVED[:length])


def test_an_altered_byte_is_refused_or_changes_nothing():
    for position in range(len(SAVED)):
        altered = bytearray(SAVED)
        altered[position] ^= 0x41
        try:
            opened = unpack(altered)
            opened.floats("x", 2, 2), opened.indices("i", 3, below=3)
        except ContractError:
            continue
        assert opened.to_bytes() == SAVED


def test_newer_version_and_unknown_kind_are_refused_by_name():
    with pytest.raises(ContractError, match=r"format version '3'.*Upgrade"):
        unpack(zipped({"format_version": 3}))
    with pytest.raises(ContractError, match=r"kind 'test'.*Upgrade"):
        rule_from(unpack(SAVED))


def test_pickled_member_is_refused():
    member = io.BytesIO()
    np.save(member, np.array([print], object))
    with pytest.raises(ContractError, match="damaged"):
        unpack(zipped({"format_version": 1}, x=member.getvalue()))


def test_header_that_claims_terabytes_allocates_nothing():
    member = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(ContractError, match="damaged"):
        unpack(zipped({"format_version": 1}, x=member.getvalue()))


def test_unpacked_size_limit(monkeypatch):
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 1 << 20)
    with pytest.raises(ContractError, match="unpacks to 2 MB, and the limit is 1 MB"):
        unpack(zipped({"format_version": 1}, x=bytes(2 << 20)))


@pytest.mark.parametrize(
    "access",
    [
        lambda opened: opened.floats("absent", 1),
        lambda opened: opened.floats("nan", 1),
        lambda opened: opened.floats("inf", 1),
        lambda opened: opened.floats("inf", 2, infinite=True),
        lambda opened: opened.indices("i", 1, below=5),
        lambda opened: opened.indices("inf", 1, below=5),
        lambda opened: opened.texts("names"),
    ],
)
def test_accessors_refuse_what_a_rule_could_not_use(access):
    arrays = {"nan": np.array([np.nan]), "inf": np.array([np.inf]), "i": np.array([5])}
    with pytest.raises(ContractError, match="damaged"):
        access(Archive("test", {"names": [1]}, arrays))
