"""Population optimisers. Each minimises over a box, from a seed."""
