"""Links to other systems: more doors, Home Assistant and access panels."""
