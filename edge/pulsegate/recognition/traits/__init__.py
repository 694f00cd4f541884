"""Biometric traits, one folder each."""
