"""Drivers, with each byte protocol apart from its port."""
