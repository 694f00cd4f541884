"""Measures the models on the test sets, beside their peers."""
