"""Parsing JSON that came from a user's file."""

import json
import re
from itertools import accumulate
from typing import Any

MAX_JSON_DEPTH = 100
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?')


def from_json(text: str) -> Any:
    """Deep nesting is refused first: in a browser it would overflow the stack and end Python."""
    if text.count("[") + text.count("{") > MAX_JSON_DEPTH:
        brackets = re.findall(r"[][{}]", _JSON_STRING.sub("", text))
        depths = accumulate(1 if bracket in "[{" else -1 for bracket in brackets)
        if max(depths, default=0) > MAX_JSON_DEPTH:
            raise ValueError(f"nested more than {MAX_JSON_DEPTH} deep")
    return json.loads(text)
