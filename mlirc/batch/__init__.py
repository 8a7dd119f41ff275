"""Compiles many files, each on its own, on the workers of an executor."""
