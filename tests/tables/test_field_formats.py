"""ROOT and FCS files read as their own libraries wrote them, whole and in blocks."""

import numpy as np
import pytest

from surecut import ContractError, Question
from surecut.tables import read_blocks, read_table, root_trees

RNG = np.random.default_rng(0)
BRANCHES = {
    "event": np.arange(500, dtype=np.int64) + 2**40,
    "mass": RNG.normal(size=500).astype(np.float32),
    "passes": RNG.random(500) < 0.5,
}


def blocks(path):
    with path.open("rb") as stream:
        return list(read_blocks(stream, path.name))


@pytest.mark.parametrize("write", ["mktree", "mkrntuple"])
def test_a_tree_gives_its_flat_branches(tmp_path, monkeypatch, write):
    uproot, path = pytest.importorskip("uproot"), tmp_path / "a.root"
    monkeypatch.setattr(root_trees, "CELLS_PER_BLOCK", 600)
    with uproot.recreate(path) as file:
        getattr(file, write)("t", BRANCHES | {"jets": np.ones((500, 3))})
    table, parts = read_table(path), blocks(path)
    assert set(table.names) == set(BRANCHES)
    assert table.column("event").texts() == [*map(str, BRANCHES["event"])]
    assert table.column("passes").texts() == [str(each).lower() for each in BRANCHES["passes"]]
    assert "'jets'" in table.findings[0].message
    assert len(parts) == 3
    assert (np.concatenate([p.column("mass").numbers() for p in parts]) == BRANCHES["mass"]).all()


def test_of_several_trees_the_usual_one_is_read_and_else_the_user_chooses(tmp_path):
    uproot = pytest.importorskip("uproot")
    for name, trees in (("a.root", ["Runs", "Events"]), ("b.root", ["ee", "dir/mumu"])):
        with uproot.recreate(tmp_path / name) as file:
            for size, tree in enumerate(trees, 1):
                file.mktree(tree, {"x": np.zeros(size)})
    assert read_table(tmp_path / "a.root").n_rows == 2
    assert read_table(tmp_path / "b.root", sheet="dir/mumu").n_rows == 2
    with pytest.raises(Question, match="several trees"):
        read_table(tmp_path / "b.root")
    (tmp_path / "cut.root").write_bytes((tmp_path / "a.root").read_bytes()[:400])
    with pytest.raises(ContractError, match="damaged or unfinished"):
        read_table(tmp_path / "cut.root")


@pytest.mark.slow
def test_a_real_tree_has_the_z_peak(real_data):
    pytest.importorskip("uproot")
    table = read_table(real_data / "Zmumu.root")
    assert (table.n_rows, len(table.columns)) == (2304, 20)
    assert np.median(table.column("M").numbers()) == pytest.approx(90.5, abs=1)
    assert set(table.column("Type").texts()) == {"GT", "TT", "GG"}


def test_fcs_channels_are_named_for_their_markers(tmp_path, monkeypatch):
    flowio, path = pytest.importorskip("flowio"), tmp_path / "a.fcs"
    monkeypatch.setattr("surecut.tables.fcs.CELLS_PER_BLOCK", 600)
    cells = RNG.lognormal(size=(500, 3)).astype(np.float32)
    with path.open("wb") as file:
        channels, markers = ["FSC-A", "FITC-A", "PE-A"], ["", "CD4", "CD8"]
        flowio.create_fcs(file, cells.ravel().tolist(), channels, markers, {"p2g": "2"})
    table, parts = read_table(path), blocks(path)
    assert table.names == ("FSC-A", "CD4", "CD8")
    assert (table.matrix(table.names) == cells / [1, 2, 1]).all()
    assert len(parts) == 3
    assert (np.vstack([part.matrix(table.names) for part in parts]) == cells / [1, 2, 1]).all()
    path.write_bytes(path.read_bytes()[:-100])
    for read in (read_table, blocks):
        with pytest.raises(ContractError, match="damaged or unfinished"):
            read(path)
