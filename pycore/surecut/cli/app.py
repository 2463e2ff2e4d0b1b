"""`surecut app` and `surecut samples`: the built site that ships inside the package."""

import os
import webbrowser
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from os import PathLike
from pathlib import Path
from threading import Thread
from typing import Any

import click

from surecut.errors import ContractError
from surecut.files import write_bytes

SITE = Path(__file__).parent.parent / "site"
LOOPBACK = "127.0.0.1"
# The browser keeps its offline copy per port, so the same one is tried first.
USUAL_PORT = 8347


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="0 takes any free port.")
@click.option("--no-open", is_flag=True, help="Do not open a browser.")
@click.option(
    "--export",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Write the static site into DIR and stop.",
)
def app(port: int | None, no_open: bool, export: Path | None) -> None:
    if export:
        _copy(_site_files("**/*"), export, keep_folders=True)
        click.echo(export)
        return
    _site_files("index.html")
    with _server([USUAL_PORT, 0] if port is None else [port]) as server:
        address = f"http://{LOOPBACK}:{server.server_port}/"
        click.echo(f"Surecut is at {address} (Ctrl-C stops it)")
        if not no_open:
            # Some browsers keep the call waiting until they close, and need the server meanwhile.
            Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        try:
            server.serve_forever()
        except KeyboardInterrupt:
            return


@click.command()
@click.argument("folder", default=".", type=click.Path(path_type=Path))
def samples(folder: Path) -> None:
    files = [file for file in _site_files("*/samples/*") if file.suffix in (".csv", ".rule")]
    _copy(files, folder, keep_folders=False)
    click.echo("\n".join(str(folder / file.name) for file in files))


class _SiteHandler(SimpleHTTPRequestHandler):
    # The system's own table can be wrong about this, and browsers insist on it.
    extensions_map = {".js": "text/javascript"}  # noqa: RUF012

    def do_GET(self) -> None:
        # Another version of Surecut may have served this port before, whatever its files' dates.
        if not self.path.startswith("/v-"):
            del self.headers["If-Modified-Since"]
        super().do_GET()

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")
        super().end_headers()

    def handle(self) -> None:
        with suppress(ConnectionError):  # A tab was closed in mid-download.
            super().handle()

    def list_directory(self, path: str | PathLike[str]) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)

    def log_message(self, format: str, *args: Any) -> None:
        pass


class _Server(ThreadingHTTPServer):
    # On Windows this would let a second server take a port that is in use.
    allow_reuse_address = os.name != "nt"


def _server(ports: Iterable[int]) -> ThreadingHTTPServer:
    for port in ports:
        try:
            return _Server((LOOPBACK, port), partial(_SiteHandler, directory=str(SITE)))
        except OSError as error:
            reason = error.strerror
    raise ContractError(f"Cannot serve on port {port}: {reason}. Choose another with --port.")


def _site_files(pattern: str) -> list[Path]:
    files = sorted(file for file in SITE.glob(pattern) if file.is_file())
    if not files:
        raise ContractError(
            "This installation has no page or samples. With Node.js 20 or later installed, "
            "install Surecut again, or in a checkout run: python3 build/start.py"
        )
    return files


def _copy(files: list[Path], folder: Path, *, keep_folders: bool) -> None:
    """Never replaces a file of the user's own. An earlier export is ours, and is updated."""
    targets = {
        folder / (file.relative_to(SITE) if keep_folders else file.name): file for file in files
    }
    if not (keep_folders and (folder / "surecut-offline.js").exists()):
        for target, file in targets.items():
            if target.is_file() and target.read_bytes() != file.read_bytes():
                raise ContractError(f"{target} exists and would be replaced. Use an empty folder.")
    # The deepest first: the front page must never name files that are not there yet.
    for target in sorted(targets, key=lambda path: -len(path.parts)):
        write_bytes(target, targets[target].read_bytes())
