"""From lattices to confusion networks: pruning, word alignment and consensus."""
