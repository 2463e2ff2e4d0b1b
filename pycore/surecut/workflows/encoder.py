"""A pretrained text encoder in a job: the setting that names one, and progress while it reads."""

from itertools import chain
from typing import Any

from surecut.embedding import SentenceEncoder
from surecut.embedding.encoder import RECOMMENDED, REMEMBERED_TEXTS
from surecut.parameters import Names
from surecut.schema.column_profile import written_texts
from surecut.steps import Progress, Steps
from surecut.workflows.request import Request

BROWSER_TEXTS = 50_000

ENCODER = Names(
    "encoder",
    "Pretrained text encoder",
    help="Read texts with this BERT sentence encoder: a folder, or a name on the Hugging Face hub, "
    f"which is then downloaded. For English, take {RECOMMENDED}.",
    metavar="NAME|FOLDER",
    # A folder's path may name its owner.
    quotes_data=True,
)
HOW_TO_ADD = (
    f"For English, set {ENCODER.key} to {RECOMMENDED} on the desktop, which downloads 90 MB once. "
    "The rule also opens in the page."
)


def named_encoder(request: Request) -> Steps[SentenceEncoder | None]:
    """Nothing is imported or downloaded unless the user has named one."""
    if ENCODER.key not in request.settings or not (names := request.names(ENCODER)):
        return None
    request.refuse_in_browser("A pretrained encoder is loaded on the desktop.")
    return (yield from request.stage(_loaded, names[0]))


def read_ahead(request: Request) -> Steps[None]:
    """Let a rule's encoder read the tables' texts step by step. It remembers them for the job."""
    for item in chain.from_iterable(request.inputs.values()):
        encoder, names = _carried(item)
        columns = [table.find(name) for table in request.all_tables() for name in names]
        texts = {text: None for column in columns if column for text in written_texts(column)}
        if len(texts) > BROWSER_TEXTS:
            request.refuse_in_browser(
                f"The encoder would take an hour or more over {len(texts):,} texts here."
            )
        if encoder and len(texts) <= REMEMBERED_TEXTS:
            yield from encoder.embedding(list(texts))


def _carried(holder: Any) -> tuple[SentenceEncoder | None, tuple[str, ...]]:
    """The encoder of a rule, or of the model or rule inside it, and the columns that it reads."""
    if encoder := getattr(holder, "encoder", None):
        return encoder, holder.text_columns
    inside = (getattr(holder, name, None) for name in ("meaning", "model", "rule"))
    return next((_carried(each) for each in inside if each is not None), (None, ()))


def _loaded(name: str) -> Steps[SentenceEncoder]:
    from surecut.desktop.hub import load_encoder

    yield Progress("Loading the encoder")
    return load_encoder(name)
