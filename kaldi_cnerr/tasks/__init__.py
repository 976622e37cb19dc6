"""A module for each command. The Python API and the command line both call these."""
