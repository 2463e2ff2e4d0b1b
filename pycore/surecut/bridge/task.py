"""One call from the page, advanced in slices so that the worker can hear a cancel between them."""

import json
import time
from collections.abc import Callable, Generator
from pathlib import Path

from surecut.bridge.labels import with_labels
from surecut.bridge.session import Session
from surecut.errors import SurecutError
from surecut.steps import Steps

SLICE_SECONDS = 0.03
FETCHED_ON_FIRST_USE = ("openpyxl", "chardet", "flowio")


class Task:
    def __init__(self, session: Session, call: str, content: str | None = None) -> None:
        """Both are paths, of files that are deleted once read.

        `call` holds the method's name and its arguments as JSON, and `content` a file's bytes.
        """
        self._pieces: list[bytes] = []
        self._steps = _steps(session, call, content, self._pieces.append)

    def written(self) -> bytes:
        """The part of a download that has been made since this was last called."""
        content = b"".join(self._pieces)
        self._pieces.clear()
        return content

    def advance(self) -> bytes:
        """JSON with one of `progress`, `value`, `file` (the download is whole), `needs`, `error`.

        Nothing is raised: Pyodide would keep the traceback, and all its arrays, alive.
        """
        return self._answer().encode()

    def _answer(self) -> str:
        try:
            return json.dumps(self._slice(), allow_nan=False)
        except SurecutError as error:
            return json.dumps({"error": with_labels(str(error), ())})
        except MemoryError:
            return json.dumps({"error": "This tab ran out of memory. Run the job on the desktop."})
        except Exception as error:
            if isinstance(error, ModuleNotFoundError) and error.name in FETCHED_ON_FIRST_USE:
                return json.dumps({"needs": error.name})
            return json.dumps({"error": f"Surecut failed, which is a bug in it: {error!r}"})

    def _slice(self) -> dict[str, object]:
        deadline = time.perf_counter() + SLICE_SECONDS
        while True:
            try:
                progress = next(self._steps)
            except StopIteration as done:
                if isinstance(done.value, bytes):
                    self._pieces.append(done.value)
                    return {"file": True}
                return {"value": done.value}
            if time.perf_counter() > deadline:
                return {"progress": progress._asdict()}


def _taken(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    finally:
        Path(path).unlink()


def _steps(
    session: Session, call: str, content: str | None, hand_over: Callable[[bytes], None]
) -> Steps[object]:
    method, arguments = json.loads(_taken(call))
    if content:
        arguments["content"] = _taken(content)
    if method == "output":
        arguments["hand_over"] = hand_over
    value = getattr(session, method)(**arguments)
    return (yield from value) if isinstance(value, Generator) else value
