"""Which names stand for an identifier, and for what kind of thing."""

import re

from surecut.schema.names import spaced, words

# Rows of one of these are related however few of them a table has.
_INDIVIDUAL = (
    r"patient|pat|customer|cust|client|user|usr|participant|person|subject|subj|donor|speaker"
    r"|student|employee|member|driver|author|household|family|session|account|acct|group"
    r"|kunde|kunden|cliente|paciente|usuario|utilisateur"
)
_INDIVIDUAL_NAME = re.compile(
    rf"(^| )(({_INDIVIDUAL}) ?(id|uid|uuid|no|nr|num|number|code|key|ref|name|hash)"
    rf"|id ?({_INDIVIDUAL})|pid|uid|mrn|ssn|e ?mail( address)?)$"
)
# Alone, these may as well name a category: `client` can hold "iOS" and "Android".
_BARE_INDIVIDUAL = re.compile(
    r"patient|customer|client|user|participant|person|subject|donor|speaker|household|session"
    r"|account|group|kunde|cliente|paciente|usuario|utilisateur"
)
_IDENTIFIER_NAME = re.compile(
    r"(^| )(id|uuid|guid|sku)$|^id "
    r"|^(key|phone|((first|last|full|sur) ?)?name)$"
    r"|^(serial|phone|order|invoice|ticket|case|event) (no|nr|num|number)$"
)
_ROW_NUMBER_NAME = re.compile(r"(^| )idx$|^unnamed \d+$|^(index|row ?(names?|no|num|number)?)$")
_WORD_ENDING_IN_ID = re.compile(
    r"(oid|aid|valid|solid|grid|hybrid|fluid|liquid|acid|lipid|rapid|humid|covid|pyramid|madrid"
    r"|orchid|lucid|rigid|vivid|\b(b|k|l|m|ar)id)$"
)
_INDIVIDUAL_IN_CELL = re.compile(
    r"(?<![a-z\d])(patient|pat|subject|subj|sub|participant|person|donor|speaker|user|customer)"
    r"[-_]?\d+(?=[-_/\\])",
    re.I,
)
_SITE_WORDS = {
    "subject", "site", "hospital", "clinic", "centre", "center", "school", "store", "shop", "batch",
    "source", "device", "machine", "sensor", "lab", "study", "cohort", "topic", "domain", "group",
}  # fmt: skip
_LOOKUP_WORDS = {
    "category", "country", "region", "state", "city", "language", "lang", "currency", "type",
    "status", "channel", "department", "brand", "segment", "model", "version",
}  # fmt: skip
_RUN_WORDS = {"run", "batch", "job", "shard", "chunk", "partition", "worker"}


def named_like_identifier(name: str) -> bool:
    """Whether the name says that the values tell items apart, and measure nothing."""
    text = spaced(name)
    glued = text.endswith("id") and not _WORD_ENDING_IN_ID.search(text)
    named = _IDENTIFIER_NAME.search(text) or _BARE_INDIVIDUAL.fullmatch(text)
    return bool(glued or named or named_like_individual(name) or named_like_row_number(name))


def named_like_individual(name: str) -> bool:
    """`patient_id`, `userid` or `customerNo`, but not `store_id`."""
    return bool(_INDIVIDUAL_NAME.search(spaced(name)))


def may_name_individual(name: str) -> bool:
    """`patient` or `subject`, whose values must settle the matter."""
    return bool(_BARE_INDIVIDUAL.fullmatch(spaced(name)))


def individual_in(cell: str) -> str:
    """`pat007` from `scans/pat007/slice_3.png`; empty if the cell is no such path or compound."""
    return "/".join(found[0] for found in _INDIVIDUAL_IN_CELL.finditer(cell))


def named_like_row_number(name: str) -> bool:
    return bool(_ROW_NUMBER_NAME.search(spaced(name)))


def named_like_site(name: str) -> bool:
    """A place or source, which new rows may or may not share with those at hand."""
    return bool(words(name) & _SITE_WORDS)


def named_like_lookup_key(name: str) -> bool:
    """`country_id` names one of a fixed list, to which more rows would add nothing."""
    return bool(words(name) & _LOOKUP_WORDS)


def named_like_run(name: str) -> bool:
    """`batch_id` says how the rows were processed. It matters only if their errors say so."""
    return bool(words(name) & _RUN_WORDS)
