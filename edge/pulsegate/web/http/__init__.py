"""Runs a WSGI application behind Tornado, so that no client can hold up the others."""
