"""Where the elements that a kernel computes go."""
