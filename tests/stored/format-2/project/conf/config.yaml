# Edit these files and run `dvc repro`, or override any key: `dvc exp run -S seed=1`.
defaults:
  - anchor: default
  - pile: default
  - nails: default
  - search: default
  - evaluation: default
  - gates: default
  - tracking: default
  - compute: local
  - _self_
  - experiment: smoke

seed: 0
