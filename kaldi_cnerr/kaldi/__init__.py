"""Kaldi's own things: specifiers, tables, the transition model, and its directories."""
