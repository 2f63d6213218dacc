seed: 0 # assigns groups to the held-out folds; runs can be compared only if it is the same
level: 0.9 # of the interval whose coverage is measured
paper_protocol: false
