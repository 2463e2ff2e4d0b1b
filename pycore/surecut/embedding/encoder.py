"""A pretrained sentence encoder, as a rule carries it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np

from surecut.embedding.packing import Block, packed
from surecut.embedding.quantised import Quantised, Singles, singles
from surecut.embedding.transformer import layer, layer_shapes, normalised
from surecut.embedding.wordpiece import WordPiece
from surecut.numerics.arrays import Floats
from surecut.numerics.backend import IN_BROWSER, NUMPY, Backend, has_accelerator, select_backend
from surecut.numerics.cores import on_cores, products_on_cores
from surecut.rulefile import Archive
from surecut.steps import Progress, Steps, finish

# A matrix is quantised as [outputs, inputs], so that each output has a step of its own.
Layer: TypeAlias = Mapping[str, Quantised | Singles]

Tokens: TypeAlias = tuple[int, ...]

RECOMMENDED = "sentence-transformers/all-MiniLM-L6-v2"
POOLINGS = ("mean", "cls")
MOST_TOKENS = 512
BLOCK_TOKENS = 64 if IN_BROWSER else 512
JAX_BLOCK_TOKENS = 1024
# From this many tokens an accelerator repays JAX's import and compilation. On a processor JAX is
# no faster than NumPy.
JAX_TOKENS = 16_000
REMEMBERED_TEXTS = 100_000


@dataclass(frozen=True, eq=False)
class SentenceEncoder:
    """A BERT (Devlin et al., 2019) that gives alike vectors to texts that mean alike.

    A text's vector is the mean of its tokens' last states, or the first token's, scaled to length
    1 (Reimers and Gurevych, 2019). The weights are rounded to one byte each when the encoder is
    loaded, so what is trained on and certified is exactly what a rule saves.

    Attributes
    ----------
    name : str
        Its name on the hub, or its folder's.
    tokeniser : WordPiece
    words, positions, norm
        The vector of each piece and of each position, and the normalisation of their sum. A text
        is cut off after the last position.
    layers, heads, epsilon
        The transformer.
    pooling : {"mean", "cls"}
    """

    name: str
    tokeniser: WordPiece
    words: Quantised
    positions: Singles
    norm: Singles
    layers: tuple[Layer, ...]
    heads: int
    epsilon: float
    pooling: str

    @property
    def width(self) -> int:
        """The length of a text's vector."""
        return int(self.positions.shape[1])

    def embed(self, texts: Sequence[str], backend: str = "auto") -> Floats:
        """The vector of each text, [texts, width]. A blank text's is zero.

        Parameters
        ----------
        texts : sequence of str
        backend : {"auto", "numpy", "jax"}
        """
        return finish(self.embedding(texts, backend))

    def embedding(self, texts: Sequence[str], backend: str = "auto") -> Steps[Floats]:
        """`embed`, as steps that report their progress.

        Parameters
        ----------
        texts : sequence of str
        backend : {"auto", "numpy", "jax"}
        """
        tokens = self.tokens(texts)
        known = {each: self._recent.get(each) for each in tokens}
        new = [each for each, vector in known.items() if vector is None and each]
        known[()] = np.zeros(self.width, np.float32)
        if new:
            found = dict(zip(new, (yield from self._vectors(new, backend)), strict=True))
            known |= found
            if len(self._recent) + len(new) > REMEMBERED_TEXTS:
                self._recent.clear()
            self._recent.update(found if len(new) <= REMEMBERED_TEXTS else {})
        return np.array([known[each] for each in tokens], np.float64).reshape(-1, self.width)

    def tokens(self, texts: Sequence[str]) -> list[Tokens]:
        """All that the encoder sees of each text, which for a blank one is nothing.

        Parameters
        ----------
        texts : sequence of str
        """
        found = self.tokeniser.tokens(texts, len(self.positions))
        return [each if len(each) > 2 else () for each in found]

    def legible(self, texts: Sequence[str]) -> list[str]:
        """The texts, with a blank for each that is mostly in characters that the encoder lacks.

        All unknown words are one token, so any two such texts would seem to mean alike.

        Parameters
        ----------
        texts : sequence of str
        """
        known = self.tokeniser.legible(texts, len(self.positions))
        return [text if legible else "" for text, legible in zip(texts, known, strict=True)]

    def pack(self) -> Archive:
        """The encoder as a part of a rule file."""
        keys = ("name", "heads", "epsilon", "pooling")
        manifest = {key: getattr(self, key) for key in keys} | {"depth": len(self.layers)}
        arrays = {"positions": self.positions, "norm": self.norm}
        parts = {"tokeniser": self.tokeniser.pack(), "words": self.words.pack()}
        for number, weights in enumerate(self.layers):
            for name, weight in weights.items():
                if isinstance(weight, Quantised):
                    parts[f"{number}.{name}"] = weight.pack()
                else:
                    arrays[f"{number}.{name}"] = weight
        return Archive("sentence encoder", manifest, arrays).with_parts(**parts)

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        """The inverse of `pack`.

        Parameters
        ----------
        archive : Archive
        """
        entries, positions = archive.manifest, singles(archive, "positions", None, None)
        heads, epsilon, width = int(entries["heads"]), float(entries["epsilon"]), positions.shape[1]
        sound = 0 < heads <= width and width % heads == 0 and 1e-30 < epsilon < 1
        if not (sound and 2 < len(positions) <= MOST_TOKENS and entries["pooling"] in POOLINGS):
            raise archive.damaged("its encoder's settings are out of range")
        shapes = layer_shapes(width, len(archive.arrays["0.widen_bias"]))

        def weight(key: str, shape: tuple[int, ...]) -> Quantised | Singles:
            if key.endswith(("_bias", "_norm")):
                return singles(archive, key, *shape)
            return Quantised.unpack(archive.part(key), *shape[::-1])

        layers = tuple(
            {name: weight(f"{number}.{name}", shape) for name, shape in shapes.items()}
            for number in range(entries["depth"])
        )
        tokeniser = WordPiece.unpack(archive.part("tokeniser"))
        words = Quantised.unpack(archive.part("words"), len(tokeniser.pieces), width)
        name, norm = str(entries["name"]), singles(archive, "norm", 2, width)
        return cls(
            name, tokeniser, words, positions, norm, layers, heads, epsilon, entries["pooling"]
        )

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds neither the recent texts nor the expanded weights."""
        return {key: value for key, value in vars(self).items() if not key.startswith("_")}

    @cached_property
    def _recent(self) -> dict[Tokens, Singles]:
        """Jobs put the same rows to a rule several times, and reading them is most of the work."""
        return {}

    @cached_property
    def _expanded(self) -> list[dict[str, Singles]]:
        return [
            {
                name: np.ascontiguousarray(each.rows().T) if isinstance(each, Quantised) else each
                for name, each in weights.items()
            }
            for weights in self.layers
        ]

    def _vectors(self, texts: Sequence[Tokens], backend: str) -> Steps[Singles]:
        total, done = sum(map(len, texts)), 0
        runner = select_backend(backend, total >= JAX_TOKENS and has_accelerator())
        # The last row takes the padding.
        sums = np.ones((len(texts) + 1, self.width), np.float32)
        blocks = packed(
            texts, BLOCK_TOKENS if runner is NUMPY else JAX_BLOCK_TOKENS, runner is NUMPY
        )
        for block, states in self._last_states(blocks, runner):
            starts = np.flatnonzero(np.diff(block.texts, prepend=-2))
            pooled = states[starts] if self.pooling == "cls" else np.add.reduceat(states, starts)
            sums[block.texts.ravel()[starts]] = pooled
            done += int(np.count_nonzero(block.texts >= 0))
            yield Progress("Reading the texts with the encoder", done / total)
        sums /= np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-30)
        return sums[:-1]

    def _last_states(
        self, blocks: Iterator[Block], runner: Backend
    ) -> Iterator[tuple[Block, Singles]]:
        advance, layers = runner.compile(layer), runner.put(self._expanded)
        epsilon = np.float32(self.epsilon)

        def run(block: Block) -> tuple[Block, Singles]:
            states = self.words.rows(block.tokens.ravel()) + self.positions[block.positions.ravel()]
            states = normalised(np, states, self.norm, epsilon)
            texts = np.repeat(block.texts[:, None], self.heads, axis=1)
            for weights in layers:
                states = advance(weights, epsilon, states, texts)
            return block, states

        return products_on_cores(run, blocks) if runner is NUMPY else on_cores(run, blocks)
