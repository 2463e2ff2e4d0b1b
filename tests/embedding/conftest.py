import json
import string

import numpy as np
import pytest

from surecut.embedding.encoder import RECOMMENDED

WIDTH, INNER, DEPTH = 16, 24, 2
WORDS = {
    "pets": "cat dog hamster parrot kitten puppy rabbit goldfish",
    "food": "bread soup cheese pasta salad apple rice honey",
    "other": "train bus ferry bicycle tram taxi plane truck",
}


@pytest.fixture(scope="session")
def minilm():
    for module in ("huggingface_hub", "safetensors"):
        pytest.importorskip(module)
    from surecut.desktop.hub import load_encoder

    return load_encoder(RECOMMENDED)


@pytest.fixture(scope="session")
def tiny():
    """The pieces and weights of a small BERT, in which the words of one subject lie together."""
    rng, letters = np.random.default_rng(0), string.ascii_lowercase
    pieces = ["[UNK]", "[CLS]", "[SEP]", *letters, *(f"##{letter}" for letter in letters)]
    vectors = [*rng.normal(size=(len(pieces), WIDTH))]
    for words in map(str.split, WORDS.values()):
        pieces += words
        vectors += [*rng.normal(size=WIDTH) + 0.5 * rng.normal(size=(len(words), WIDTH))]
    weights = {
        "embeddings.word_embeddings.weight": np.array(vectors),
        "embeddings.position_embeddings.weight": 0.1 * rng.normal(size=(100, WIDTH)),
        "embeddings.token_type_embeddings.weight": 0.1 * rng.normal(size=(2, WIDTH)),
    }
    shapes = {"embeddings.LayerNorm": (WIDTH,)}
    for layer in (f"encoder.layer.{number}." for number in range(DEPTH)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            shapes[f"{layer}attention.{name}"] = WIDTH, WIDTH
        shapes |= {f"{layer}{part}output.LayerNorm": (WIDTH,) for part in ("", "attention.")}
        shapes[f"{layer}intermediate.dense"] = INNER, WIDTH
        shapes[f"{layer}output.dense"] = WIDTH, INNER
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = 0.2 * rng.normal(size=shape) + (len(shape) == 1)
        weights[f"{name}.bias"] = 0.1 * rng.normal(size=shape[0])
    return pieces, weights


@pytest.fixture(scope="session")
def save_encoder(tiny, tmp_path_factory):
    """Writes the small BERT as sentence-transformers would, with changes to its files."""
    safetensors = pytest.importorskip("safetensors.numpy")

    def save(changes=()):
        folder, (pieces, weights) = tmp_path_factory.mktemp("private") / "tiny", tiny
        normaliser = {"type": "BertNormalizer", "lowercase": True, "strip_accents": None}
        files = {
            "config.json": {
                "model_type": "bert",
                "num_hidden_layers": DEPTH,
                "num_attention_heads": 4,
            },
            "modules.json": [{"type": "models.Transformer"}, {"type": "models.Pooling"}],
            "sentence_bert_config.json": {"max_seq_length": 80},
            "1_Pooling/config.json": {"pooling_mode_mean_tokens": True},
            "tokenizer.json": {
                "normalizer": {**normaliser, "handle_chinese_chars": True},
                "model": {"type": "WordPiece", "vocab": {p: n for n, p in enumerate(pieces)}},
            },
        }
        (folder / "1_Pooling").mkdir(parents=True)
        for name, content in files.items():
            change = dict(changes).get(name, content)
            merged = content | change if isinstance(change, dict) else change
            (folder / name).write_text(json.dumps(merged))
        safetensors.save_file(weights, folder / "model.safetensors")
        return folder

    return save


@pytest.fixture(scope="session")
def phrases():
    """Makes a text of five words on each of these subjects."""

    def make(subjects, seed=0):
        rng = np.random.default_rng(seed)
        return [" ".join(rng.choice(WORDS[subject].split(), 5)) for subject in subjects]

    return make
