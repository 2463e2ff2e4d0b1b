"""Runs inside Pyodide, so that the bytecode matches: `precompile.py FOLDER ARCHIVE ...`.

Pyodide caches no bytecode, so a page that ships source compiles it again on every visit. Each
archive is written into the folder with its members stored, since gzip does better on the whole.
"""

import ast
import marshal
import sys
import zipfile
from importlib.util import MAGIC_NUMBER
from pathlib import Path, PurePosixPath
from types import CodeType

NEVER_IMPORTED = (
    *("_pyrepl/", "_pydecimal", "_pydatetime", "_pyio", "dbm/", "doctest", "ftplib", "imaplib"),
    *("http/", "mailbox", "multiprocessing/", "pdb", "pickletools", "poplib", "pydoc", "smtplib"),
    *("sqlite3/", "unittest/", "wsgiref/", "xmlrpc/", "email/mime/", "venv/", "optparse"),
    *("argparse", "bdb", "configparser", "difflib", "pstats", "tomllib/", "plistlib", "wave"),
    *("trace.", "modulefinder", "socketserver", "symtable", "profile", "cProfile", "compileall"),
    *("cmd", "fileinput", "pyclbr", "tabnanny", "filecmp", "timeit", "zipapp", "netrc", "shelve"),
    *("logging/config", "logging/handlers", "asyncio/windows_", "asyncio/proactor_", "xml/dom/"),
    *("asyncio/__main__", "asyncio/tools", "xml/sax/", "concurrent/interpreters/", "_osx_support"),
    *("concurrent/futures/process", "urllib/robotparser", "ctypes/macholib/", "pyodide/console"),
    *("numpy/f2py/", "numpy/testing/", "numpy/_pyinstaller/", "numpy/conftest"),
    *("numpy/linalg/lapack_lite", "numpy/lib/recfunctions", "numpy/ma/mrecords"),
    *("numpy/random/_examples/", "numpy/ma/testutils", "chardet/cli"),
    *("surecut/cli/", "surecut/tables/frames", "surecut/sklearn/"),
)
# These only attach docstrings.
EMPTIED = ("numpy/_core/_add_newdocs.py", "numpy/_core/_add_newdocs_scalars.py")
KEPT_AS_THEY_ARE = (".so", ".json", ".bin")
READ_BY_MICROPIP = ("METADATA", "WHEEL")
# Flags 0b01: a hash-based file that is never checked against a source.
HEADER = MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)


def main() -> None:
    folder, *archives = map(Path, sys.argv[1:])
    for archive in archives:
        source = zipfile.ZipFile(archive)
        with zipfile.ZipFile(folder / archive.name, "w") as packed:
            for name in sorted(source.namelist()):
                if member := _shipped(PurePosixPath(name), source.read(name)):
                    packed.writestr(zipfile.ZipInfo(member[0]), member[1])


def _shipped(path: PurePosixPath, content: bytes) -> tuple[str, bytes] | None:
    name = str(path)
    if name.startswith(NEVER_IMPORTED) or "tests" in path.parts or "_tests." in name:
        return None
    if path.suffix == ".py":
        return f"{name}c", HEADER + _bytecode(name, b"" if name in EMPTIED else content)
    is_licence = path.name.upper().startswith(("LICEN", "COPYING"))
    is_kept = path.suffix in KEPT_AS_THEY_ARE or path.name in READ_BY_MICROPIP or is_licence
    return (name, content) if is_kept else None


def _bytecode(name: str, source: bytes) -> bytes:
    # Docstrings are dropped, except Pyodide's, which reads its own as it starts.
    level = 0 if name.startswith(("_pyodide/", "pyodide/")) else 2
    module = _without_signature_types(source) if name.startswith("surecut/") else source
    code = compile(module, name, "exec", dont_inherit=True, optimize=level)
    return marshal.dumps(_without_line_numbers(code))


def _without_line_numbers(code: CodeType) -> CodeType:
    """The page shows no tracebacks, and has no source for them to quote."""
    constants = (_without_line_numbers(c) if isinstance(c, CodeType) else c for c in code.co_consts)
    return code.replace(co_consts=tuple(constants), co_linetable=b"", co_firstlineno=1)


def _without_signature_types(source: bytes) -> ast.Module:
    """Python compiles each function's annotations into a second function, which nothing calls."""
    module = ast.parse(source)
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
    return module
