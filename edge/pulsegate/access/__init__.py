"""Who may pass. The policy and the door are pure; admission reads the store and applies effects."""
