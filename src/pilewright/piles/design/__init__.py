"""Answers for an engineer's piles and load tests. Training uses none of this."""
