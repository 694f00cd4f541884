"""A door controller that opens only for an enrolled person with a heartbeat."""
