"""Pile mechanics on plain arrays: Fleming's curve, load transfer and failure criteria."""
