anchor:
  model: mechanics
  robust: true
  paper_objective: r
  holdout:
    folds: 4
    repeats: 1
    tolerance: 0.04
  calibration_folds: 4
  protocol:
    test_share: 0.2
    budget:
      particles: 3
      iterations: 2
      repeats: 2
    splits: 3
pile:
  model: layered
  robust: true
  layered:
    pull: 0.2
    shape: 4
    site_discount: 0.5
    trainer:
      particles: 3
      cycles: 1
      swarm_iterations: 2
      bp_steps: 6
  trainer:
    method: bp_pso_2
    particles: 4
    cycles: 1
    swarm_iterations: 2
    duplicate_gap: 0.05
    refined_share: 0.1
    bp_steps: 8
  mechanics:
    pull: 0.05
    shape: 4
  network:
    shaft_units: 3
    base_units: 3
    ridge: 0.01
  calibration:
    folds: 2
    bp_steps: 6
    graded: true
  trees:
    budget:
      particles: 2
      iterations: 1
      repeats: 1
    folds: 2
    most_trees: 300
  holdout:
    folds: 2
    repeats: 1
    tolerance: 0.04
  protocol_seeds: 2
nails:
  columns:
    target: Pullout (kN)
    group: Site
    label: Nail
    numbers:
    - Hole diameter (mm)
    - Bond length (m)
    - SPT N
    - Water above the nail (m)
    categories:
    - Soil
    others:
    - Bond stress (kPa)
  without: []
  model: best
  robust: true
  holdout:
    folds: 5
    repeats: null
  trees:
    most_trees: 400
    most_depth: 6
    effort: 2.0
  network:
    units: 2
    prior_spread: 0.5
    trainer:
      particles: 16
      cycles: 2
      swarm_iterations: 10
      refined_share: 0.2
      bp_steps: 15
search:
  objective: log_error
  folds: 3
  inner:
    particles: 2
    iterations: 2
    repeats: 1
  final:
    particles: 3
    iterations: 2
    repeats: 1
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
    - 10
    - 40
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
tracking:
  uri: null
  use_environment: true
compute:
  backend: local
  workers: 1
  address: null
seed: 0
experiment_name: smoke
