"""Training of the network that fuses the traits."""
