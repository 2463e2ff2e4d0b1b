"""A result as the page shows it, with its downloads and what can be done with it next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from surecut.bridge.labels import with_labels
from surecut.bridge.plan import Plan
from surecut.jobs import jobs_taking
from surecut.parameters import Parameter
from surecut.rulefile import Rule
from surecut.steps import Steps, steps_of
from surecut.tables import Table
from surecut.workflows import catalogue
from surecut.workflows.provenance import Provenance
from surecut.workflows.recipes import Recipe
from surecut.workflows.request import Request, Slot
from surecut.workflows.result import Result
from surecut.workflows.stages import Stages
from surecut.workflows.view import View
from surecut.workflows.wording import percent


@dataclass(frozen=True)
class Shown:
    """The last good result, which downloads and the table of rows refer to."""

    plan: Plan
    request: Request
    result: Result
    _stages: Stages = field(default_factory=Stages)

    def rows(self) -> Steps[Table]:
        assert self.result.rows
        return self._stages.run(steps_of, self.result.rows)

    @property
    def rule(self) -> Any:
        opened = (item for item in self.plan.items if isinstance(item, Rule))
        return self.result.rule or next(opened, None)

    def input_columns(self, rows: Table) -> set[str]:
        """Those of `rows` that the user brought. One that clashed with the job's has a prefix."""
        names = {name for table in self.request.all_tables() for name in table.names}
        return {f"input_{name}" if f"input_{name}" in rows.names else name for name in names}

    def described(self) -> dict[str, object]:
        view, plan = self.result.view, self.plan
        recipe = Recipe.of_run(plan.job, plan.paths, self.request)
        files = {key: (out.label, out.filename) for key, out in self.result.outputs().items()}
        # A rule that is only inspected keeps the provenance that it was saved with.
        origin = Provenance.of_run(plan.job, plan.parameters, self.request)
        stem = origin.file_stem(self._subject, {*self.request.settings, *plan.reading.given})
        return {
            **view.text(),
            **_labelled(view, plan.nameable),
            "origin": self.result.provenance.lines(plan.nameable),
            "job": plan.job,
            "source": ", ".join(plan.names),
            "stem": stem,
            "outputs": [
                {"key": key, "label": label, "filename": f"{stem}_{filename}"}
                for key, (label, filename) in {**files, "report": ("Report", "report.html")}.items()
            ],
            "sequel": self._sequel(),
            "askable": self._askable(),
            "command": recipe.command(),
            "python": recipe.python(),
        }

    def answer(self, row: Mapping[str, str]) -> str:
        """What the rule makes of one typed row, in a sentence."""
        applied = catalogue.application(self.rule.kind)
        columns = applied.columns(self.rule, Table.of([row], "The typed row"))
        return _in_words({name: values[0] for name, values in columns.items()})

    @property
    def _rows_slot(self) -> Slot:
        """The slot whose files the result is about: the last that the job needs."""
        return [slot for slot in self.plan.places if not slot.option][-1]

    @property
    def _subject(self) -> str:
        return self.plan.paths.get(self._rows_slot, self.plan.names)[-1]

    def _askable(self) -> list[tuple[str, str]]:
        """The columns that a rule's model or encoder reads, each with its first cell."""
        names = getattr(self.rule, "text_columns", ())
        if model := getattr(self.rule, "model", None):
            names = getattr(self.rule, "columns", model.columns)
        if not names:
            return []
        tables = self.request.all_tables()
        cells = {each.name: "".join(each.head(1)) for table in tables for each in table.columns}
        return [(name, cells.get(name, "")) for name in names]

    def _sequel(self) -> dict[str, object] | None:
        """How another table meets this result: the files kept around it, and if its rule joins."""
        if self.rule is None or not jobs_taking(self.rule.kind):
            return None
        places, made = self.plan.places, self.result.rule is not None
        states = {each.continues for each in catalogue.workflow(self.plan.job).destinations}
        continues = made and any(slot.key in states for slot in places)
        if continues:
            kept = [slot for slot in places if slot.key not in states and slot != self._rows_slot]
            keep = [at for slot in kept for at in places[slot]]
        else:
            rules = [at for at, item in enumerate(self.plan.items) if isinstance(item, Rule)]
            keep = [] if made else rules
        # The new pairs of a similarity rule name their items, as those that certified it did.
        looks_up = self.rule.kind == "similarity"
        after = [
            at for slot in places if looks_up and slot.key == "embeddings" for at in places[slot]
        ]
        return {
            "label": "Continue with new rows" if continues else "Try the rule on another file",
            "before": keep,
            "after": after,
            "withRule": made,
            "resumed": any(held for slot, held in places.items() if slot.key in states),
            "sameJob": continues or not (made or self.plan.job == "inspect"),
        }


def _labelled(view: View, parameters: Sequence[Parameter]) -> dict[str, object]:
    """Every sentence of the view, in the words of the screen."""
    said = partial(with_labels, parameters=parameters)
    return {
        "headline": said(view.headline, setting=view.void.setting if view.void else None),
        "figures": [vars(each) | {"help": said(each.help)} for each in view.figures],
        "remarks": [
            vars(each) | {"message": said(each.message, setting=each.setting)}
            for each in view.remarks
        ],
        "details": [vars(each) | {"caption": said(each.caption)} for each in view.details],
        "assumptions": list(map(said, view.assumptions)),
    }


def _in_words(answer: Mapping[str, Any]) -> str:
    if "accepted" in answer:
        similarity = next(iter(answer.values()))
        cause = answer["reason"] or f"its similarity is {similarity:g}"
        return f"This pair is {'' if answer['accepted'] else 'not '}accepted, because {cause}."
    if answer["reason"]:
        return f"This would go to a person, because {answer['reason']}."
    if "decision" in answer:
        fate = {"flag": "be flagged", "clear": "be cleared", "review": "go to a person"}
        chance = percent(answer["probability"])
        return f"This would {fate[answer['decision']]}. The model gives it {chance}."
    guess = f"“{answer['prediction']}”, with {percent(answer['confidence'])} confidence"
    if answer["abstain"]:
        return f"This would go to a person. The best guess is {guess}, which is not enough."
    return f"The answer is {guess}."
