backend: dask
workers: null # of a local cluster; null is one per core
address: null # of a running scheduler, to use that instead
