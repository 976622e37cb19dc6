"""Models of language that features consult: n-grams, neural models and a parser."""
