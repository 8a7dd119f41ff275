"""From tensors to memory that is freed."""
