"""Runs inside Pyodide, so that the bytecode matches: `precompile.py OUT IN.zip ...`.

Pyodide caches no bytecode, so a page that ships source compiles it again on every visit.
"""

import gzip
import io
import marshal
import sys
import zipfile
from importlib.util import MAGIC_NUMBER
from pathlib import Path, PurePosixPath

NEVER_IMPORTED = (
    *("_pyrepl/", "_pydecimal", "_pydatetime", "_pyio", "dbm/", "doctest", "ftplib", "imaplib"),
    *("http/", "mailbox", "multiprocessing/", "pdb", "pickletools", "poplib", "pydoc", "smtplib"),
    *("sqlite3/", "unittest/", "wsgiref/", "xmlrpc/", "email/", "venv/", "optparse", "plistlib"),
    *("argparse", "bdb", "configparser", "difflib", "pstats", "tomllib/"),
    *("numpy/f2py/", "numpy/testing/", "numpy/_pyinstaller/", "numpy/conftest"),
    *("numpy/linalg/lapack_lite", "numpy/lib/recfunctions", "numpy/ma/mrecords"),
    *("numpy/random/_examples/", "surecut/cli/", "surecut/tables/frames", "chardet/cli"),
    "surecut/sklearn/",
)
KEPT_AS_THEY_ARE = (".so", ".json", ".bin")
# Flags 0b01: a hash-based file that is never checked against a source.
HEADER = MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)


def main() -> None:
    target, *sources = sys.argv[1:]
    # A bundle is gzipped as a whole: that is smaller, and the browser unpacks it natively.
    is_bundle, content = target.endswith(".bundle"), io.BytesIO()
    method = zipfile.ZIP_STORED if is_bundle else zipfile.ZIP_DEFLATED
    with zipfile.ZipFile(content, "w") as packed:
        for source in map(zipfile.ZipFile, sources):
            for name in sorted(source.namelist()):
                if member := _shipped(PurePosixPath(name), source.read(name)):
                    packed.writestr(zipfile.ZipInfo(member[0]), member[1], method, 9)
    archive = content.getvalue()
    Path(target).write_bytes(gzip.compress(archive, mtime=0) if is_bundle else archive)


def _shipped(path: PurePosixPath, content: bytes) -> tuple[str, bytes] | None:
    name = str(path)
    if name.startswith(NEVER_IMPORTED) or "tests" in path.parts or "_tests." in name:
        return None
    if path.suffix == ".py":
        # Docstrings are dropped, except Pyodide's, which reads its own as it starts.
        level = 0 if name.startswith(("_pyodide/", "pyodide/")) else 2
        code = compile(content, name, "exec", dont_inherit=True, optimize=level)
        return f"{name}c", HEADER + marshal.dumps(code)
    is_licence = path.name.upper().startswith(("LICEN", "COPYING"))
    return (name, content) if path.suffix in KEPT_AS_THEY_ARE or is_licence else None
