"""A Dask cluster of 2 GB worker processes that listens on free loopback ports only."""


def loopback_cluster(n_workers=2):
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=n_workers,
        threads_per_worker=1,
        memory_limit="2GB",
        host="127.0.0.1",
        dashboard_address=None,
        # Even with no dashboard, the scheduler would serve its status routes on a fixed port.
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
