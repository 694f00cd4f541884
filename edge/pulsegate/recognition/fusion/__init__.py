"""From calibrated evidence to a decision."""
