"""A Dask cluster of two worker processes that listens on free loopback ports only."""


def loopback_cluster(memory_limit="2GB"):
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit=memory_limit,
        host="127.0.0.1",
        dashboard_address=None,
        # Even with no dashboard, the scheduler would serve its status routes on a fixed port.
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
