"""Passes that work at any level."""
