"""Writers: a module per output format."""
