defaults:
  - default
  - _self_

model: paper
