"""Reads samples and lists as people save them."""
