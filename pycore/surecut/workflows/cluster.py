"""The jobs that also run over a folder of partitions, on a Dask cluster."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from surecut.binning import Quantizer
from surecut.charts.binning import occupancy
from surecut.desktop.cluster import Partitions, blocks_of, connected, find_partitions
from surecut.desktop.cluster_binning import CellSums, refined
from surecut.errors import ContractError, listed, quoted
from surecut.events.reading.sampling import thinned
from surecut.files import replacing
from surecut.jobs import JOBS
from surecut.rulefile import Rule
from surecut.steps import Steps
from surecut.tables import csv_bytes
from surecut.workflows import catalogue
from surecut.workflows.bins.settings import WEIGHT
from surecut.workflows.events.partitioned import bin_partitions, fill_partitions
from surecut.workflows.fit.job import fit_data
from surecut.workflows.predict import RULE, Predictor
from surecut.workflows.request import Request
from surecut.workflows.result import Result
from surecut.workflows.runner import completed, followed_inputs, prepare_to_follow
from surecut.workflows.view import Figure, View
from surecut.workflows.wording import counted, percent

SAMPLE_ROWS = 1_000_000


def cluster_job(
    job: str,
    address: str,
    inputs: Sequence[object],
    settings: Mapping[str, object],
    out: Path | None = None,
) -> Steps[Result]:
    """Run `bin`, `templates`, `fit` or `predict`. The rows are in folders, patterns or files.

    `predict` writes a CSV file for each partition that has rows into the folder `out`, if given.
    """
    job = catalogue.routed(job, settings, len(inputs))
    if not JOBS[job].on_cluster:
        able = dict.fromkeys(each.command for each in JOBS.values() if each.on_cluster)
        raise ContractError(f"{quoted(job)} does not run on a cluster: {listed(able)} do.")
    if out and job != "predict":
        raise ContractError("On a cluster, only predict writes rows. Save the rule, then apply it.")
    request = yield from prepare_to_follow(catalogue.workflow(job), inputs, settings)
    sources = [*map(str, followed_inputs(catalogue.workflow(job), inputs))]
    paths = tuple(path for source in sources for path in find_partitions(source))
    with connected(address) as client:
        data = Partitions(client, ", ".join(Path(each).name or each for each in sources), paths)
        first = data.head()
        steps = _predict(request, data, out) if job == "predict" else _FITS[job](request, data)
        return completed(job, (yield from steps), request, [first])


def _predict(request: Request, data: Partitions, out: Path | None) -> Steps[Result]:
    rule = request.rule(RULE)
    targets = _targets(data.paths, out) if out else [None] * len(data.paths)
    tasks = [partial(_apply, rule, *pair) for pair in zip(data.paths, targets, strict=True)]
    return Predictor(rule, (yield from data.sum_of(tasks, "Applying the rule"))).result()


def _apply(rule: Rule, source: Path, target: Path | None) -> Counter[str]:
    """Runs on a worker. The file appears whole or not at all, so the task can be repeated."""
    predictor = Predictor(rule)
    with ExitStack() as stack:
        for position, block in enumerate(blocks_of(source)):
            rows = predictor.rows(block)
            if target:
                if position == 0:
                    file = stack.enter_context(replacing(target))
                file.write(csv_bytes(rows, header=position == 0))
    return predictor.counts


def _targets(paths: Sequence[Path], out: Path) -> Sequence[Path | None]:
    """The same tree of names under `out`, each ending in .csv."""
    root = Path(os.path.commonpath([path.parent for path in paths]))
    if out.is_file() or out.resolve().is_relative_to(root.resolve()):
        raise ContractError(
            f"The rows go to a folder of their own, but {out} is a file or lies among the inputs. "
            "Choose a new folder."
        )
    names = [Path(str(path.relative_to(root)).removesuffix(".gz")) for path in paths]
    targets = [out.absolute() / name.with_suffix(".csv") for name in names]
    if clashes := [path.name for path, count in Counter(targets).items() if count > 1]:
        raise ContractError(
            f"Two partitions would both be written as {listed(clashes)}. Rename one."
        )
    return targets


def _bin_scores(request: Request, data: Partitions) -> Steps[Result]:
    """The usual fit on all the rows or, beyond `SAMPLE_ROWS`, on a sample that is then refined."""
    workflow, n_rows = catalogue.workflow("bin"), sum(data.sizes)
    sample = yield from thinned(data, lambda block: SAMPLE_ROWS / n_rows, seed=0)
    request.inputs = {workflow.inputs[0].key: [replace(sample, findings=())]}
    result = replace((yield from workflow.run(request)), rows=None)
    if sample.n_rows == n_rows:
        return result
    assert isinstance(result.rule, Quantizer)
    weight = next(iter(WEIGHT.coerce(request.used[WEIGHT.key])), None)
    rule, cells = yield from refined(result.rule, data, weight)
    return Result(_view_of_all_rows(result.view, rule, cells, sample.n_rows), rule)


def _view_of_all_rows(sampled: View, rule: Quantizer, cells: CellSums, sample_rows: int) -> View:
    kept, rows, masses = cells.efficiency(rule), int(cells.rows.sum()), cells.sums[:, -1]
    values = {
        "d_efficiency": kept,
        "bins": rule.n_bins,
        "rows": rows,
        "bin_counts": [*map(int, cells.rows)],
        "bin_weights": masses.tolist(),
        "sample": dict(sampled.values),
    }
    figures = [
        Figure("Information kept", percent(kept), "The D-efficiency, summed over every row."),
        Figure("Rows", f"{rows:,}", f"The search began on a sample of {sample_rows:,}."),
        Figure("Smallest bin", counted(int(cells.rows.min()), "row"), "Over every partition."),
    ]
    return View(
        f"{counted(rule.n_bins, 'bin')} keep {percent(kept)} of the information in {rows:,} rows.",
        values,
        figures,
        sampled.findings,
        lambda: [occupancy(masses)],
        assumptions=sampled.assumptions[:1],
    )


_FITS = {
    "bin": _bin_scores,
    "events": bin_partitions,
    "templates": fill_partitions,
    "fit": fit_data,
}
