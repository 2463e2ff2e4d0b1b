"""The words of a column's name."""

import re

TOKEN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+|\d+|.", re.S)


def spaced(name: str) -> str:
    """`customerID` and `Customer_id` both give `customer id`."""
    return " ".join(token.lower() for token in TOKEN.findall(name) if token.isalnum())


def words(name: str) -> set[str]:
    """The lower-case words of a name, whether it is written `predProb` or `pred_prob`."""
    return set(spaced(name).split())
