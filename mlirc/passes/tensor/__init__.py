"""Passes on tensor programs: checks, decomposition and fusion."""
