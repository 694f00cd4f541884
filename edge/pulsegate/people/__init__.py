"""The people on the roster: who they are, their samples, their PIN and their terms."""
