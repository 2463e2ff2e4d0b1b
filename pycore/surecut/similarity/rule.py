"""The saved cut-off: which pairs count as matches."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from surecut.embedding import SentenceEncoder
from surecut.errors import ContractError, listed, quoted
from surecut.numerics.arrays import Floats, as_floats, finite_floats
from surecut.parameters import share
from surecut.rulefile import Archive, Rule
from surecut.rulefile.baseline import Baseline, Signals
from surecut.schema.column_profile import written_texts
from surecut.schema.pairs import embedding_pair, matches_among
from surecut.schema.profile import Profile
from surecut.similarity.forms import text_forms, unusual_pairs
from surecut.similarity.pairs import cosines, text_cosines
from surecut.stats.promises import Promise
from surecut.tables import Column, Table
from surecut.tables.answers import AnswerArray
from surecut.tables.given_rows import table_of_rows
from surecut.tables.table import is_table

PRECISION = share(
    "precision",
    "Precision",
    default=0.95,
    low=0.5,
    high=0.995,
    step=0.005,
    help="The share of accepted pairs that must be true matches.",
)
PREVALENCE = share(
    "prevalence",
    "True matches in use",
    default=0.5,
    low=0.001,
    high=0.9,
    step=0.001,
    help="The share of true matches among the pairs you will judge.",
    default_text="as in the file",
)


@dataclass(frozen=True, eq=False)
class SimilarityRule(Rule):
    """Accepts a pair whose similarity is at least `cutoff`, which is infinite if none certified.

    With confidence 1 − `delta`, at least `precision` of accepted pairs are true matches, as long
    as at least `prevalence` of all pairs are.

    Attributes
    ----------
    column : str
        The name of the similarity in a table.
    dimension, mean
        For a rule made from embeddings: their length, and the vector subtracted from each.
    least_accepted : float
        A batch of which a smaller share is accepted has too few matches for the promise.
    positive : str or None
        The label that meant a match.
    profile : Profile or None
        What the rule remembers of its inputs. A rule of format version 1 has none.
    baseline : Baseline or None
        The similarities and verdicts of the labelled pairs, for drift checks.
    encoder, text_columns
        For a rule made from texts: the pretrained encoder, and the two columns that it reads.
    text_forms : tuple of str
        The scripts and lengths of the labelled texts. A pair with any other is not accepted.

    Examples
    --------
    >>> rule = SimilarityRule(cutoff=0.8, precision=0.95, prevalence=0.5, delta=0.05)
    >>> rule.predict([0.85, 0.6]).tolist()
    [True, False]
    """

    kind: ClassVar[str] = "similarity"

    cutoff: float
    precision: float
    prevalence: float
    delta: float
    column: str = "similarity"
    dimension: int | None = None
    mean: Floats | None = None
    least_accepted: float = 0.0
    positive: str | None = None
    profile: Profile | None = None
    baseline: Baseline | None = None
    encoder: SentenceEncoder | None = None
    text_columns: tuple[str, ...] = ()
    text_forms: tuple[str, ...] = ()

    @property
    def truth_column(self) -> str | None:
        """The name of the column of labels that the rule was certified on."""
        return self.profile.truth if self.profile else None

    def predict(self, similarity: Any) -> AnswerArray:
        """Whether each pair is accepted as a match. One that cannot be read is not.

        Parameters
        ----------
        similarity : array, [pairs], or data frame
            A frame has the rule's column or, for a rule made from embeddings, those of both items.
            A rule made from texts takes its two columns of text, or a list of pairs of texts.
            Similarities in another unit are refused.
        """
        if is_table(similarity):
            table = table_of_rows(similarity, self.text_columns)
        elif self.encoder and not isinstance(next(iter(similarity), 0), Real):
            table = _pairs_of_texts(similarity, self.text_columns)
        else:
            table = Table.of({self.column: as_floats(similarity, "similarity", 1)}, "similarity")
        added = self.columns(table)
        return AnswerArray.of("accepted", added.pop("accepted"), table, **added)

    def columns(self, table: Table) -> dict[str, Any]:
        """The columns that `surecut predict` adds.

        Parameters
        ----------
        table : Table
        """
        screened, added = (self.profile or Profile()).screen(table), {}
        unread, reasons = "a number is blank or cannot be read", screened.reasons
        if self.encoder and self.reads_texts(screened):
            left, right = map(written_texts, screened.select(self.text_columns))
            texts = self.encoder.legible([*left, *right])
            vectors = self.encoder.embed(texts)
            if self.text_forms:
                forms = text_forms(self.encoder, texts)
                reasons = reasons.adding(unusual_pairs(forms, self.text_forms))
            unread = "a text is blank, or in characters that the encoder lacks"
            values = text_cosines(vectors, np.arange(len(vectors)).reshape(2, -1).T, self.mean)
            added[self.column] = values
        elif screened.find(self.column) or not self.dimension:
            values = screened.column(self.column).try_numbers().values
        else:
            sides = [
                np.stack([column.try_numbers().values for column in side], axis=1)
                for side in embedding_pair(screened, self.dimension, self.column)
            ]
            values = self.similarity(*map(np.nan_to_num, sides))
            values[np.isnan(np.hstack(sides)).any(axis=1)] = np.nan
            added[self.column] = values
        reasons = reasons.adding({unread: np.isnan(values)})
        accepted = (values >= self.cutoff) & ~reasons.given
        return {**added, "accepted": accepted, "reason": reasons.texts()}

    def reads_texts(self, table: Table) -> bool:
        """Whether the similarity comes from the table's texts, whatever other columns it has.

        Parameters
        ----------
        table : Table
        """
        has_texts = any(map(table.find, self.text_columns))
        return self.encoder is not None and (has_texts or not table.find(self.column))

    def promises(self, table: Table, truth: Column) -> list[Promise]:
        """The precision on labelled pairs, for `audit` and `predict`.

        Parameters
        ----------
        table : Table
        truth : Column
            A pair with a blank label does not count.
        """
        if not math.isfinite(self.cutoff):
            return []
        labels = matches_among(truth, self.positive)
        counted = self.columns(table)["accepted"] & (labels >= 0)
        return [Promise("precision", 1 - self.precision, counted, labels == 0, "accepted pair")]

    def signals(self, table: Table) -> Signals:
        """What the rule does with each row, which `check_drift` compares with its `baseline`.

        Parameters
        ----------
        table : Table
        """
        added = self.columns(table)
        values = added.get(self.column)
        if values is None:
            values = table.column(self.column).try_numbers().values
        return self.signals_of(np.where(added["reason"] == "", values, np.nan))

    def signals_of(self, values: Floats) -> Signals:
        """`signals`, for similarities that have been read.

        Parameters
        ----------
        values : array, [pairs]
            NaN for a pair that cannot be read.
        """
        accepted = (values >= self.cutoff).astype(np.intp)
        return Signals("similarity", values, accepted, ("rejected", "accepted"), np.isnan(values))

    def similarity(self, left: ArrayLike, right: ArrayLike) -> Floats:
        """The cosine of each row of `left` with that of `right`, centred as when certifying.

        Parameters
        ----------
        left, right : array, [pairs, dimensions]
        """
        if self.encoder and np.ndim(left) == 1:
            raise ContractError("This takes embeddings. Give pairs of texts to predict instead.")
        first, second = finite_floats(left, "left", 2), finite_floats(right, "right", 2)
        if first.shape != second.shape or first.shape[1] != (self.dimension or first.shape[1] or 1):
            raise ContractError(
                f"left and right must both have the shape [pairs, {self.dimension or 'dimensions'}]"
                f", but they have {first.shape} and {second.shape}."
            )
        items = np.arange(2 * len(first)).reshape(2, -1).T
        return cosines(np.vstack([first, second]), items, self.mean)

    def facts(self) -> dict[str, str]:
        takes = f"The column {quoted(self.column)}"
        if self.encoder:
            takes = f"The texts in {listed(self.text_columns)}, read by {self.encoder.name}"
        elif self.dimension:
            takes += f", or two embeddings of {self.dimension:,} numbers side by side"
        accepts = f"A similarity of {self.cutoff:.6g} or more"
        return {
            "Takes": takes,
            "Centring": "None" if self.mean is None else "Subtracts the saved mean embedding",
            "Accepts": accepts if math.isfinite(self.cutoff) else "Nothing: no cut-off certified",
            "Promise": (
                f"Precision {self.precision:.4g} with confidence {1 - self.delta:.4g}, when "
                f"{self.prevalence:.3g} of pairs or more are true matches"
            ),
        }

    def pack(self) -> Archive:
        keys = ("precision", "prevalence", "delta", "column", "dimension")
        arrays = {"cutoff": np.array([self.cutoff])}
        if self.mean is not None:
            arrays["mean"] = self.mean
        if self.profile is None:
            return Archive(self.kind, {key: getattr(self, key) for key in keys}, arrays)
        manifest = {key: getattr(self, key) for key in (*keys, "least_accepted", "positive")}
        parts = {"baseline": self.baseline.pack()} if self.baseline else {}
        if self.encoder:
            manifest["text_columns"], parts["encoder"] = [*self.text_columns], self.encoder.pack()
            manifest["text_forms"] = [*self.text_forms]
        return Archive(self.kind, manifest, arrays).with_parts(profile=self.profile.pack(), **parts)

    @classmethod
    def unpack(cls, archive: Archive) -> Self:
        entries = archive.manifest
        dimension = None if entries["dimension"] is None else int(entries["dimension"])
        precision, prevalence, delta = (
            float(entries[key]) for key in ("precision", "prevalence", "delta")
        )
        least, positive = float(entries.get("least_accepted", 0)), entries.get("positive")
        if not (all(0 < value < 1 for value in (precision, prevalence, delta)) and 0 <= least <= 1):
            raise archive.damaged("its promise holds a share outside 0 to 1")
        if dimension is not None and dimension < 1:
            raise archive.damaged("its embeddings have no dimensions")
        mean = archive.floats("mean", dimension or 0) if "mean" in archive.arrays else None
        cutoff = float(archive.floats("cutoff", 1, infinite=True)[0])
        encoder = SentenceEncoder.unpack(archive.part("encoder")) if "encoder" in entries else None
        texts = archive.texts("text_columns") if encoder else ()
        if encoder and (len(texts), encoder.width) != (2, dimension):
            raise archive.damaged("its encoder does not suit its columns")
        return cls(
            cutoff,
            precision,
            prevalence,
            delta,
            str(entries["column"]),
            dimension,
            mean,
            least,
            positive and str(positive),
            Profile.within(archive),
            Baseline.within(archive, 2),
            encoder,
            texts,
            archive.texts("text_forms") if "text_forms" in entries else (),
        )


def _pairs_of_texts(pairs: Any, names: tuple[str, ...]) -> Table:
    if any(isinstance(pair, str) or len(pair) != 2 for pair in pairs):
        raise ContractError("Give a list of pairs of texts, such as [('a', 'b')], or a frame.")
    return Table.of(dict(zip(names, map(list, zip(*pairs, strict=True)), strict=True)))
