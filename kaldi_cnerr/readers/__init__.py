"""Readers: a module per format, and the decode, lang and data directories."""
