backend: local
workers: null # processes; null is one per core
address: null
