defaults:
  - default
  - _self_

trainer: {particles: 4, cycles: 1, swarm_iterations: 2, bp_steps: 8}
layered:
  trainer: {particles: 3, cycles: 1, swarm_iterations: 2, bp_steps: 6}
calibration: {folds: 2, bp_steps: 6}
trees:
  budget: {particles: 2, iterations: 1}
  folds: 2
holdout: {folds: 2, repeats: 1}
protocol_seeds: 2
