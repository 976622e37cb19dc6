"""The stages joined up. The Python API and the commands both call these."""
