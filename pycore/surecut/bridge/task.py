"""One call from the page, advanced in slices so that the worker can hear a cancel between them."""

import json
import time
from collections.abc import Generator
from typing import Any

from surecut.bridge.session import Session
from surecut.errors import SurecutError
from surecut.steps import Steps

SLICE_SECONDS = 0.03
FETCHED_ON_FIRST_USE = ("openpyxl", "chardet", "flowio")


class Task:
    def __init__(self, session: Session, method: str, arguments: str, content: Any = None) -> None:
        """`content` is a file's bytes, as a JavaScript buffer."""
        extra = {"content": content.to_bytes()} if content else {}
        self._steps = _steps(session, method, {**json.loads(arguments), **extra})
        self.file = b""

    def advance(self) -> str:
        """JSON with one of `progress`, `value`, `file` (then see `self.file`), `needs`, `error`.

        Nothing is raised: Pyodide would keep the traceback, and all its arrays, alive.
        """
        try:
            return json.dumps(self._slice(), allow_nan=False)
        except SurecutError as error:
            return json.dumps({"error": str(error)})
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
                    self.file = done.value
                    return {"file": True}
                return {"value": done.value}
            if time.perf_counter() > deadline:
                return {"progress": progress._asdict()}


def _steps(session: Session, method: str, arguments: dict[str, Any]) -> Steps[object]:
    value = getattr(session, method)(**arguments)
    return (yield from value) if isinstance(value, Generator) else value
