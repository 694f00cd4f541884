"""Samples in, a match out. Nothing here knows a store, a clock or a device."""
