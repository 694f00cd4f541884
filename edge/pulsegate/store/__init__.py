"""People, sealed templates and the log, in SQLite."""
