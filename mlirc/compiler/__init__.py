"""A module in; a callable library, or a native file, out."""
