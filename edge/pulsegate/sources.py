"""Where an event came from, as the log names it."""

SENSORS, FILES = "sensors", "files"
COMMAND_LINE, PAGES = "command line", "pages"
