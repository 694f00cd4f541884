"""Training of the iris trait."""
