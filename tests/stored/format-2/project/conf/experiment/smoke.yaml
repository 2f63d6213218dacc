# @package _global_
# Everything in seconds, for tests. Its models are not fit for use.
defaults:
  - override /pile: smoke

experiment_name: smoke
anchor:
  holdout: {folds: 4}
  calibration_folds: 4
  protocol:
    budget: {particles: 3, iterations: 2, repeats: 2}
    splits: 3
search:
  folds: 3
  inner: {particles: 2, iterations: 2}
  final: {particles: 3, iterations: 2, repeats: 1}
  ranges:
    n_estimators: [10, 40]
compute:
  workers: 1
