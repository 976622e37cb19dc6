"""Features from an n-gram model."""
