# @package _global_
# The papers' own models and protocols, with their figures beside ours.
defaults:
  - override /pile: paper

experiment_name: paper
anchor:
  model: paper
search:
  objective: r
evaluation:
  paper_protocol: true
