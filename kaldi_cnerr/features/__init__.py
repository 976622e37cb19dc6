"""Features of each word, in families. `family` has the interface, and `registry` lists them."""
