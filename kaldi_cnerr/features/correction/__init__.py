"""What correction chooses among: the entries of each slot, with their features."""
