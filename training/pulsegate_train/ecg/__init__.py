"""Training of the QRS detector, the liveness gate and the heartbeat embedding."""
