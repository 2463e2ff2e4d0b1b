"""The samples' files, and each one's first result, which the page shows while Python starts."""

import json
from pathlib import Path
from typing import Any

from families import FAMILIES, family_of
from samples import Sample, every_sample
from surecut.bridge import Session
from surecut.jobs import JOBS
from surecut.steps import finish
from surecut.tables import Table, csv_bytes


def write_samples(folder: Path) -> list[dict[str, object]]:
    """Returns the landing screen's list: the families of jobs, each with its samples."""
    folder.mkdir()
    samples = sorted(every_sample(), key=lambda sample: list(JOBS).index(sample.job))
    return [
        {
            **family._asdict(),
            "samples": [_write(each, folder) for each in samples if family_of(each.job) is family],
        }
        for family in FAMILIES
    ]


def _write(sample: Sample, folder: Path) -> dict[str, object]:
    session, files = Session(), sample.files()
    for id, (name, columns) in enumerate(files.items()):
        content = columns if isinstance(columns, bytes) else csv_bytes(Table.of(columns))
        (folder / name).write_bytes(content)
        finish(session.open(id, name, content))
    reply: Any = finish(session.run(list(range(len(files))), sample.job, dict(sample.settings)))
    if "problem" in reply:
        raise ValueError(f"The sample {sample.key} fails: {reply['problem']['message']}")
    preview = json.dumps({"reply": reply, "charts": session.charts()}, allow_nan=False)
    (folder / f"{sample.key}.json").write_text(preview)
    return {**vars(sample), "files": list(files), "jobTitle": JOBS[sample.job].title}
