"""A sentence encoder from the Hugging Face hub, or from a folder that sentence-transformers saved.

Only JSON and safetensors files are read, so nothing that comes with a model is executed.
"""

import re
from collections.abc import Callable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from surecut.embedding.encoder import MOST_TOKENS, POOLINGS, RECOMMENDED, Layer, SentenceEncoder
from surecut.embedding.quantised import Quantised, Singles
from surecut.embedding.wordpiece import WordPiece
from surecut.errors import ContractError, import_extra, listed, quoted
from surecut.json_text import from_json

_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")
_MODULES = ("Transformer", "Pooling", "Normalize")
_DENSE = {
    "attend": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "mix": ("attention.output.dense",),
    "widen": ("intermediate.dense",),
    "narrow": ("output.dense",),
}
_NORMS = {"mix_norm": "attention.output.LayerNorm", "narrow_norm": "output.LayerNorm"}
_POOLING_FLAGS = {"pooling_mode_mean_tokens": "mean", "pooling_mode_cls_token": "cls"}


class _Unusable(Exception):
    """What the model is or lacks, in words that follow its name."""


def load_encoder(source: str | PathLike[str]) -> SentenceEncoder:
    """The encoder in this folder or, if there is no such folder, of this name on the hub."""
    folder, name = Path(source).expanduser(), str(source)
    try:
        if folder.is_dir():
            return _read(folder.resolve().name, partial(_in_folder, folder))
        if folder.is_file():
            raise _Unusable("is a file. Give the encoder's folder, or its name")
        # A mistyped folder must not fetch whatever a stranger has published under its name.
        if not _HUB_NAME.fullmatch(name):
            raise _Unusable("is no folder here, and a name on the hub has the form OWNER/MODEL")
        if folder.parent.is_dir():
            raise _Unusable(
                f"is not a folder in {quoted(folder.parent.name)}. If it is a name on the hub, "
                "work in another folder"
            )
        return _read(name, partial(_from_hub, name))
    except _Unusable as error:
        problem = str(error)
    except OSError as error:
        problem = f"cannot be read ({error.strerror or error})"
    except (LookupError, TypeError, ValueError, AttributeError, ContractError) as error:
        if isinstance(error, ContractError) and isinstance(error.__cause__, ImportError):
            raise
        problem = f"has a file that is damaged, or at odds with the others ({error})"
    raise ContractError(
        f"The encoder {name!r} {problem}. Surecut runs BERT sentence encoders with a WordPiece "
        f"vocabulary, such as {RECOMMENDED}.",
        setting="encoder",
    )


def _in_folder(folder: Path, file: str) -> Path | None:
    return folder / file if (folder / file).is_file() else None


def _from_hub(name: str, file: str) -> Path | None:
    """A file that was downloaded before is used as it is, so a later run needs no connection."""
    hub = import_extra("huggingface_hub", extra="desktop", purpose="Downloading an encoder")
    try:
        cached = hub.try_to_load_from_cache(name, file)
        return Path(cached if isinstance(cached, str) else hub.hf_hub_download(name, file))
    except hub.errors.RemoteEntryNotFoundError:
        return None
    except Exception as error:
        # A download that breaks off raises the errors of whichever library the hub's client uses.
        raise _Unusable(
            f"is no folder here, and its {file} could not be downloaded from the Hugging Face hub "
            f"({type(error).__name__}). Check its spelling, that it has such a file, your "
            "connection and your access to it"
        ) from error


def _read(name: str, find: Callable[[str], Path | None]) -> SentenceEncoder:
    """The small files come first, so that a model is refused before its weights are fetched."""

    def path(file: str) -> Path:
        if found := find(file):
            return found
        raise _Unusable(f"has no {file}, which a model saved by sentence-transformers has")

    def settings(file: str) -> Any:
        return from_json(path(file).read_text("utf-8-sig"))

    config = settings("config.json")
    _require("architecture", config.get("model_type"), "bert")
    _require("activation", config.get("hidden_act", "gelu"), "gelu", "gelu_new")
    _require("positions", config.get("position_embedding_type", "absolute"), "absolute")
    for module in settings("modules.json"):
        _require("module", module["type"].rpartition(".")[2], *_MODULES)
    pooling = _pooling(settings("1_Pooling/config.json"))
    tokeniser = _tokeniser(settings("tokenizer.json"))
    most = settings("sentence_bert_config.json").get("max_seq_length")
    most = min(most or settings("tokenizer_config.json")["model_max_length"], MOST_TOKENS)
    weights = _weights(path("model.safetensors"))
    positions = weights["embeddings.position_embeddings.weight"][:most]
    encoder = SentenceEncoder(
        name,
        tokeniser,
        Quantised.of(weights["embeddings.word_embeddings.weight"][: len(tokeniser.pieces)]),
        # Every token is of the first segment.
        positions + weights["embeddings.token_type_embeddings.weight"][0],
        _norm(weights, "embeddings.LayerNorm"),
        tuple(_layer(weights, number) for number in range(config["num_hidden_layers"])),
        config["num_attention_heads"],
        config.get("layer_norm_eps", 1e-12),
        pooling,
    )
    # A model whose shapes disagree is refused now, and not when its rule is opened.
    return SentenceEncoder.unpack(encoder.pack())


def _require(what: str, found: object, *known: str) -> None:
    if found not in known:
        raise _Unusable(f"has the {what} {quoted(found)}, and only {listed(known)} can be run")


def _pooling(config: Mapping[str, Any]) -> str:
    flags = [key for key, on in config.items() if key.startswith("pooling_mode_") and on]
    mode: str = config.get("pooling_mode") or "+".join(_POOLING_FLAGS.get(f, f) for f in flags)
    _require("pooling", mode, *POOLINGS)
    return mode


def _tokeniser(config: Mapping[str, Any]) -> WordPiece:
    model, normaliser = config["model"], config["normalizer"] or {}
    _require("tokeniser", model.get("type"), "WordPiece")
    _require("text normaliser", normaliser.get("type"), "BertNormalizer")
    if not normaliser["handle_chinese_chars"]:
        raise _Unusable("reads Chinese characters in runs, and not one by one")
    names = {code: piece for piece, code in model["vocab"].items()}
    lower_case, strip_accents = normaliser["lowercase"], normaliser["strip_accents"]
    pieces = tuple(names.get(code, "") for code in range(max(names) + 1))
    return WordPiece(pieces, lower_case, lower_case if strip_accents is None else strip_accents)


def _weights(path: Path) -> dict[str, Singles]:
    safetensors = import_extra("safetensors", extra="desktop", purpose="Reading an encoder")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            names = file.keys()
            return {key.removeprefix("bert."): file.get_tensor(key).astype("f") for key in names}
    except safetensors.SafetensorError as error:
        raise _Unusable(f"has a damaged {path.name} ({error})") from error


def _layer(weights: Mapping[str, Singles], number: int) -> Layer:
    prefix = f"encoder.layer.{number}"

    def joined(parts: tuple[str, ...], kind: str) -> Singles:
        return np.concatenate([weights[f"{prefix}.{part}.{kind}"] for part in parts])

    return {
        **{name: Quantised.of(joined(parts, "weight")) for name, parts in _DENSE.items()},
        **{f"{name}_bias": joined(parts, "bias") for name, parts in _DENSE.items()},
        **{name: _norm(weights, f"{prefix}.{part}") for name, part in _NORMS.items()},
    }


def _norm(weights: Mapping[str, Singles], prefix: str) -> Singles:
    return np.stack([weights[f"{prefix}.weight"], weights[f"{prefix}.bias"]])
