"""Training of the face trait."""
