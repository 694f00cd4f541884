"""Training of the fingerprint networks."""
