"""The start command, on a machine for which some libraries have no wheel."""

import environment


def test_it_installs_what_there_is_and_says_what_is_missing(tmp_path, monkeypatch, capsys):
    installed = []

    def succeeds(*words):
        has_wheel = not words[-1].startswith((".[desktop]", "jax", "vl-convert"))
        installed.extend(words[-1:] * has_wheel)
        return has_wheel

    monkeypatch.setattr(environment, "FOLDER", tmp_path)
    monkeypatch.setattr(environment, "_succeeds", succeeds)
    monkeypatch.setattr(environment, "run", lambda *words: installed.append(words[-1]))
    environment.install("--editable", ".[desktop]", otherwise=environment.install_what_there_is)
    said = capsys.readouterr().out
    assert "jax cannot be installed" in said and "vl-convert-python cannot be installed" in said
    assert "pyarrow cannot" not in said
    for name in ("numpy", "click", "scikit-learn", "pyarrow", "."):
        assert any(requirement.startswith(name) for requirement in installed)
