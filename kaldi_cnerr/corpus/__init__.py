"""Inputs of any format as a stream of confusion networks, and their references."""
