seed: 0 # deals the held-out folds; runs can be compared only while it stays the same
level: 0.9 # of the interval whose coverage is measured
paper_protocol: false
