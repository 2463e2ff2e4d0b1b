"""Running a job on a Dask cluster, with a progress bar."""

from pathlib import Path

from surecut.cli.terminal import progress_bar
from surecut.steps import finish
from surecut.workflows.cluster import cluster_job
from surecut.workflows.result import Result


def run_on_cluster(
    job: str, address: str, inputs: list[str], settings: dict[str, object], out: Path | None
) -> Result:
    with progress_bar() as watch:
        return finish(cluster_job(job, address, inputs, settings, out), watch)
