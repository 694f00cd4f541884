"""What the door does: events and a time in, the lock state out."""
