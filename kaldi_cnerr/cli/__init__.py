"""The command line: arguments and messages, no logic."""
