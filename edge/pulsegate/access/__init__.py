"""Who may pass, and what the door does: events and a time in, actions out, no IO."""
