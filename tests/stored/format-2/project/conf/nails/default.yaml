# How this task's tables are read. `others` are kept, and not learned from: to use one, move it up.
columns:
  target: "Pullout (kN)"
  group: "Site"
  label: "Nail"
  numbers:
    - "Hole diameter (mm)"
    - "Bond length (m)"
    - "SPT N"
    - "Water above the nail (m)"
  categories:
    - "Soil"
  others:
    - "Bond stress (kPa)"

without: [] # inputs to leave out, as for one run
model: best # chosen by held-out error; or power_law, linear, punn, power_trees, trees
robust: true # a test that is five times off the others' power law is scored, but not learned from

holdout: # folds of whole groups
  folds: 5
  repeats: null # null is 3 for under 150 tests, and else 1

trees: # limits on the search that conf/search describes
  most_trees: 400
  most_depth: 6
  effort: 2.0 # a search shrinks until its fits see about this many million cells; thrice if final

network:
  units: 2
  prior_spread: 0.5 # how far a unit may stray from the power law, for each input's own spread
  trainer: {particles: 16, cycles: 2, swarm_iterations: 10, refined_share: 0.2, bp_steps: 15}
