"""Features from the words of other recognisers."""
