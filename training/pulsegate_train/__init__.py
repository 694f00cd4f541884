"""Trains, exports and measures the models that the device runs."""
