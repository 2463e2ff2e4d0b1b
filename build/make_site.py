"""Builds the static site into the package: `python build/make_site.py`.

Everything but the front page, the manual and the service worker goes into a folder named after
its contents, so that no cache can ever mix two versions.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from string import Template

from runtime import write_bundle, write_runtime
from toolchain import CACHE, ROOT, WEB, fingerprint, install_node_packages, run

SITE = ROOT / "pycore" / "surecut" / "site"


def make_site(folder: Path) -> None:
    # While a wheel is being built, the package is not installed yet.
    sys.path[:0] = [str(ROOT), str(ROOT / "pycore")]
    from manual import write_manual
    from previews import write_samples

    install_node_packages()
    CACHE.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        draft, assets = Path(scratch) / "site", Path(scratch) / "site" / "assets"
        write_runtime(assets / "python")
        jobs = json.dumps(write_samples(assets / "samples")).replace("<", "\\u003c")
        run("node", "tools/bundle.mjs", assets, cwd=WEB)
        write_bundle(assets / "python", "worker.js", (assets / "worker.js").read_bytes())
        (assets / "worker.js").unlink()
        offline = (assets / "offline.js").rename(draft / "surecut-offline.js")
        files = [file for file in assets.rglob("*") if file.is_file()]
        write_manual(draft / "manual")
        manual = sorted((draft / "manual").iterdir())
        version = f"v-{fingerprint([*files, *manual, offline, WEB / 'index.html'])}"
        paths = sorted(f"{version}/{file.relative_to(assets).as_posix()}" for file in files)
        paths += [f"manual/{file.name}" for file in manual]
        assets.rename(draft / version)
        site = json.dumps({"version": version, "files": ["./", *paths]})
        offline.write_text(f"const SITE = {site};\n{offline.read_text('utf-8')}", "utf-8")
        page = Template((WEB / "index.html").read_text("utf-8"))
        (draft / "index.html").write_text(page.substitute(version=version, jobs=jobs), "utf-8")
        shutil.rmtree(folder, ignore_errors=True)
        shutil.move(draft, folder)


if __name__ == "__main__":
    make_site(SITE)
