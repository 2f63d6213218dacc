anchor:
  model: mechanics
  robust: true
  paper_objective: r
  holdout:
    folds: null
    repeats: 1
    tolerance: 0.04
  calibration_folds: 10
  protocol:
    test_share: 0.2
    budget:
      particles: 30
      iterations: 30
      repeats: 30
    splits: 30
pile:
  model: layered
  robust: true
  layered:
    pull: 0.2
    shape: 4
    site_discount: 0.5
    trainer:
      method: bp_pso_2
      particles: 12
      cycles: 2
      swarm_iterations: 8
      bp_steps: 15
  trainer:
    method: bp_pso_2
    particles: 60
    cycles: 3
    swarm_iterations: 100
    duplicate_gap: 0.05
    refined_share: 0.1
    bp_steps: 20
  mechanics:
    pull: 0.05
    shape: 4
  network:
    shaft_units: 3
    base_units: 3
    ridge: 0.01
  calibration:
    folds: 5
    bp_steps: 30
    graded: true
  trees:
    budget:
      particles: 8
      iterations: 5
      repeats: 1
    folds: 3
    most_trees: 300
  holdout:
    folds: 5
    repeats: 3
    tolerance: 0.04
  protocol_seeds: 9
search:
  objective: log_error
  folds: 5
  inner:
    particles: 12
    iterations: 10
    repeats: 1
  final:
    particles: 16
    iterations: 12
    repeats: 5
  tolerance: 0.0
  patience: 5
  ranges:
    max_depth:
    - 3
    - 15
    min_samples_split:
    - 2
    - 15
    min_samples_leaf:
    - 1
    - 15
    n_estimators:
    - 50
    - 2000
    learning_rate:
    - 0.01
    - 1.0
    max_features:
    - 0.4
    - 1.0
evaluation:
  seed: 0
  level: 0.9
  paper_protocol: false
gates:
  metric: log_error
  tolerance: 0.0
  margin: 0.1
  coverage_below: 0.1
  coverage_above: 0.09
  never_automatic:
  - smoke
  least_error_pct: 0.5
tracking:
  uri: null
  use_environment: true
compute:
  backend: local
  workers: null
  address: null
seed: 0
experiment_name: default
