"""The page names a setting by its label, and a job by its title, in every message."""

import ast
import re
from pathlib import Path

import numpy as np
import pytest

import surecut
from surecut.bridge.labels import with_labels
from surecut.jobs import JOBS
from surecut.parameters import Choice, Number
from surecut.steps import finish
from surecut.workflows import catalogue
from surecut.workflows.reading import READING
from tests.workflows.test_page_session import controls_of, opened, scores

PACKAGE = Path(surecut.__file__).parent
PARAMETERS = [*READING, *(each for job in JOBS for each in catalogue.workflow(job).parameters)]
KEYS = "|".join(each.key for each in PARAMETERS)
JARGON = "|".join([*(each.key for each in PARAMETERS if "_" in each.key), "alpha", "delta", "fpr"])
AS_IN_PYTHON = re.compile(
    rf"\b({JARGON})\b|\b({KEYS})((,| or| and) “[^”]*”)* settings?\b|\b[Ss]et ({KEYS}) to\b"
    rf"|\bsurecut ({'|'.join(JOBS)})\b|--({KEYS.replace('_', '-')})\b"
)
NEVER_IN_THE_PAGE = {"cli", "sklearn", "desktop", "scorequant", "bridge", "cluster.py", "api.py"}
# These tell the user what to type elsewhere.
ABOUT_THE_DESKTOP = re.compile(r"desktop|run the command|`surecut")


def written(node):
    """An f-string's text, with a key where it holds a setting's, and else a word."""
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.FormattedValue):
        return "risk" if re.fullmatch(r"(\w+\.)?key", ast.unparse(node.value)) else "something"
    return "".join(map(written, node.values))


def sentences(path):
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    pieces = {piece for node in nodes if isinstance(node, ast.JoinedStr) for piece in node.values}
    for node in set(nodes) - docstrings - pieces:
        is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
        if (is_text or isinstance(node, ast.JoinedStr)) and written(node).count(" ") > 2:
            yield written(node)


def test_no_sentence_in_the_source_keeps_a_name_from_python_or_the_command():
    paths = [path for path in PACKAGE.rglob("*.py") if not NEVER_IN_THE_PAGE & set(path.parts)]
    naming = [text for path in paths for text in sentences(path) if AS_IN_PYTHON.search(text)]
    shown = [with_labels(text, PARAMETERS) for text in naming if not ABOUT_THE_DESKTOP.search(text)]
    assert len(shown) > 80
    assert [text for text in shown if AS_IN_PYTHON.search(text)] == []


@pytest.mark.parametrize("job", JOBS)
def test_a_bad_value_is_refused_under_its_label(job):
    parameters = catalogue.workflow(job).parameters
    for each in (each for each in parameters if isinstance(each, Number | Choice)):
        with pytest.raises(surecut.ContractError) as refusal:
            each.coerce("?")
        message = with_labels(str(refusal.value), parameters, each.key)
        assert message.startswith(f"“{each.label}” must be")
        if isinstance(each, Choice):
            assert all(f"“{label}”" in message for label in each.options.values())


def test_everyday_words_and_the_users_own_are_left_alone():
    parameters = catalogue.workflow("certify").parameters
    message = "risk must be low. The per_class setting cuts the risk in 'my per_class column'."
    assert with_labels(message, parameters) == (
        "“Risk” must be low. The “Cover every class” setting cuts the risk in "
        "'my per_class column'."
    )


def test_names_of_files_and_values_with_an_apostrophe_are_left_alone():
    message = """delta.csv, test_share.csv.gz and delta-run.csv have no column "Tom's delta"."""
    assert with_labels(message, catalogue.workflow("certify").parameters) == message


def test_the_headline_the_remarks_and_the_help_use_the_words_of_the_screen():
    columns = scores(0)
    columns["label"] = np.where(np.arange(300) % 10, "cat", "dog")
    reply = finish(opened(columns).run([0], "certify", {}))
    (offer,) = (each for each in reply["result"]["remarks"] if each["code"] == "unbalanced")
    assert offer["message"].endswith("promise a recall instead.")
    assert offer["setting"] in controls_of(reply)
    assert "1 - “Chance of a false certificate”" in controls_of(reply)["strict"]["help"]

    p = np.random.default_rng(0).uniform(0.9, 1, 2000)
    right = {"label": np.where(np.arange(2000) % 50, "cat", "dog"), "p_cat": p, "p_dog": 1 - p}
    session = opened({"p_cat": p / 3 + 0.2, "p_dog": 0.8 - p / 3})
    finish(session.open(1, "a.rule", surecut.certify(right).rule.to_bytes()))
    headline = finish(session.run([1, 0], "predict", {}))["result"]["headline"]
    assert "See how with the job “Check for drift”" in headline
