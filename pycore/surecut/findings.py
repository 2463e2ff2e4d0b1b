"""What a run has to tell its user besides its answer, as data that code can act on."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Severity: TypeAlias = Literal["note", "caution", "void"]


@dataclass(frozen=True)
class Finding:
    """One thing that a run found out about its input or its result.

    Parameters
    ----------
    code : str
        A short, stable name such as ``"few_rows"``. Programs test this, never the message.
    message : str
        Whole sentences that say what was found and what to do.
    severity : {"note", "caution", "void"}
        A note informs, and a caution weakens the result. A void finding withdraws the promise:
        it takes the place of the headline, and makes ``certified`` false.
    setting : str, optional
        The setting that answers it.
    quotes_data : bool
        Whether the message holds cells of the user's, class and column names aside. Such a
        finding is shown, but never saved in a rule or a report.

    Examples
    --------
    >>> Finding("few_rows", "Only 12 rows certify. Add labelled rows.", "caution").severity
    'caution'
    """

    code: str
    message: str
    severity: Severity = "note"
    setting: str | None = None
    quotes_data: bool = False
