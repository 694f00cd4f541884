"""The admin pages, the kiosk and the API: thin ways in to the operations."""
