"""The admin pages, the kiosk and the API: thin ways in, which hold no rule."""
