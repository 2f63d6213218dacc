"""Readers that turn AGS files and depth tables into borehole logs."""
