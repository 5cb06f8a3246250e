"""Cells to scores: scales and their words, kinds of measure, and derived columns."""
