"""Checks of an installation. Each fault names its next step."""
