"""The forward pass, and loading one."""

import math
import pickle
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import surecut
from surecut.desktop.hub import load_encoder
from surecut.embedding.packing import packed
from surecut.errors import ContractError


def by_the_book(weights, tokens):
    """The last states of one text, head by head, in double precision and with the exact GELU."""

    def dense(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(name, x):
        standard = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return standard * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    x = weights["embeddings.word_embeddings.weight"][list(tokens)]
    x = x + weights["embeddings.position_embeddings.weight"][: len(tokens)]
    x = norm("embeddings.LayerNorm", x + weights["embeddings.token_type_embeddings.weight"][0])
    for at in ("encoder.layer.0.", "encoder.layer.1."):
        parts = (dense(f"{at}attention.self.{name}", x) for name in ("query", "key", "value"))
        heads = []
        for query, key, value in zip(*(np.split(part, 4, axis=1) for part in parts), strict=True):
            attention = np.exp(query @ key.T / 2)
            heads.append(attention / attention.sum(axis=1, keepdims=True) @ value)
        x = x + dense(f"{at}attention.output.dense", np.hstack(heads))
        x = norm(f"{at}attention.output.LayerNorm", x)
        inner = dense(f"{at}intermediate.dense", x)
        inner = inner * (1 + np.vectorize(math.erf)(inner / math.sqrt(2))) / 2
        x = norm(f"{at}output.LayerNorm", x + dense(f"{at}output.dense", inner))
    return x


@pytest.mark.parametrize("pooling", ["mean", "cls"])
def test_packed_texts_get_the_vectors_that_each_has_alone(save_encoder, tiny, phrases, pooling):
    encoder = load_encoder(save_encoder({"1_Pooling/config.json": {"pooling_mode": pooling}}))
    texts = [*phrases(["pets", "food"] * 100), "x", "quite a long text " * 20, "dog " * 62]
    states = [by_the_book(tiny[1], tokens) for tokens in encoder.tokens(texts)]
    expected = np.array([each[0] if pooling == "cls" else each.mean(axis=0) for each in states])
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    assert_allclose(encoder.embed(texts), expected, atol=0.01)
    assert max(map(len, states)) == 80


@pytest.mark.slow
def test_agrees_with_sentence_transformers_on_both_backends(minilm, fixtures):
    """The fixture holds what sentence-transformers 6.3 gives, before any rounding of weights."""
    pytest.importorskip("jax")
    saved = np.load(fixtures / "encoder" / "minilm.npz")
    ours, on_jax = (
        pickle.loads(pickle.dumps(minilm)).embed(saved["texts"].tolist(), backend)
        for backend in ("numpy", "jax")
    )
    assert (ours * saved["vectors"]).sum(axis=1).min() > 0.998
    assert_allclose(on_jax, ours, atol=1e-5)


@pytest.mark.parametrize("trim", [True, False])
def test_packing_keeps_every_text_whole(trim):
    rng = np.random.default_rng(0)
    texts = [rng.integers(99, size=size).tolist() for size in [*rng.integers(3, 40, 500), 64, 512]]
    blocks, found = list(packed(texts, 1024, trim)), {}
    for block in blocks:
        for tokens, positions, numbers in zip(*block, strict=True):
            for number in set(numbers.tolist()) - {-1}:
                assert number not in found
                found[number] = tokens[numbers == number].tolist()
                assert positions[numbers == number].tolist() == [*range(len(texts[number]))]
    assert found == dict(enumerate(texts))
    assert sum(block.tokens.size for block in blocks) < 1.05 * sum(map(len, texts)) + 1024


def test_blocks_on_several_cores_give_the_same_and_leave_blas_as_it_was(save_encoder, phrases):
    threadpoolctl, folder = pytest.importorskip("threadpoolctl"), save_encoder()
    texts = phrases(["pets", "food"] * 300)
    with threadpoolctl.threadpool_limits(2, "blas"):
        before, steps = threadpoolctl.threadpool_info(), load_encoder(folder).embedding(texts)
        next(steps)
        steps.close()
        together, alone = load_encoder(folder).embed(texts), load_encoder(folder)
        assert threadpoolctl.threadpool_info() == before
    assert_allclose(together[::20], [alone.embed([text])[0] for text in texts[::20]], atol=1e-5)


def test_blank_texts_are_zero_and_a_pickle_holds_no_text(fixtures):
    encoder = surecut.load(fixtures / "rules" / "model-v2-encoder.rule").model.meaning.encoder
    assert encoder.embed([" \u200b", "cat", ""]).any(axis=1).tolist() == [False, True, False]
    assert encoder.embed([]).shape == (0, 16)
    assert encoder._recent and not pickle.loads(pickle.dumps(encoder))._recent


@pytest.mark.parametrize(
    ("file", "change", "named"),
    [
        ("config.json", {"model_type": "mpnet"}, "architecture 'mpnet'"),
        ("config.json", {"hidden_act": "relu"}, "activation 'relu'"),
        ("config.json", {"num_hidden_layers": 3}, "at odds"),
        ("config.json", {"num_attention_heads": 5}, "at odds"),
        ("config.json", [], "damaged"),
        ("modules.json", [{"type": "models.Dense"}], "module 'Dense'"),
        ("tokenizer.json", {"model": {"type": "Unigram"}}, "tokeniser 'Unigram'"),
        ("1_Pooling/config.json", {"pooling_mode_max_tokens": True}, "max_tokens"),
    ],
)
def test_other_models_are_refused_by_name(save_encoder, file, change, named):
    with pytest.raises(ContractError, match=named):
        load_encoder(save_encoder({file: change}))


@pytest.fixture
def hub(save_encoder, monkeypatch, tmp_path):
    """Stands in for the hub's client, and lists the files that it was asked to fetch."""
    folder, fetched = save_encoder(), []
    client = SimpleNamespace(
        fetched=fetched,
        hf_hub_download=lambda name, file: fetched.append(file) or str(folder / file),
        try_to_load_from_cache=lambda name, file: str(folder / file) if file in fetched else None,
        errors=SimpleNamespace(RemoteEntryNotFoundError=FileNotFoundError),
    )
    monkeypatch.setitem(sys.modules, "huggingface_hub", client)
    monkeypatch.chdir(tmp_path)
    return client


def test_a_second_run_fetches_nothing(hub):
    assert load_encoder("owner/tiny").name == load_encoder("owner/tiny").name == "owner/tiny"
    assert len(hub.fetched) == len(set(hub.fetched)) == 6


@pytest.mark.parametrize("name", ["minilm", "models/minilm", "./minilm", "/minilm", "a/b/minilm"])
def test_a_mistyped_folder_is_not_sought_on_the_hub(hub, tmp_path, name):
    (tmp_path / "models").mkdir()
    with pytest.raises(ContractError, match=r"is (no|not a) folder"):
        load_encoder(name)
    assert not hub.fetched


def test_a_download_that_breaks_off(hub):
    def broken(name, file):
        raise RuntimeError("connection closed")

    hub.hf_hub_download = broken
    with pytest.raises(ContractError, match="could not be downloaded"):
        load_encoder("owner/tiny")


def test_weights_that_are_cut_short_or_missing(save_encoder):
    weights = save_encoder() / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:5000])
    with pytest.raises(ContractError, match=r"damaged model\.safetensors"):
        load_encoder(weights.parent)
    weights.unlink()
    with pytest.raises(ContractError, match=r"has no model\.safetensors"):
        load_encoder(weights.parent)
