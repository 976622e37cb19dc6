"""Scoring against references: alignment, labels and metrics."""
