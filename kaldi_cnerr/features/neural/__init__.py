"""Features from a neural language model."""
