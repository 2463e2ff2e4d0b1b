"""The page's front: the worker starts a task on a `Session` and advances it. JSON in and out."""

from surecut.bridge.session import Session
from surecut.bridge.task import Task

__all__ = ["Session", "Task"]
