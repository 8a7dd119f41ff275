"""Canonical forms."""

from mlirc.rewrite import Rules

canonical = Rules()
