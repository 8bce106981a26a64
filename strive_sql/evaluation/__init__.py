"""Scoring results against ground truth, and writing them in a benchmark's format."""
