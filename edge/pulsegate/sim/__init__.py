"""Generated people, and simulated devices for the real drivers to talk to."""
