"""Piles and load tests: their columns, how they are read and checked, and their types."""
