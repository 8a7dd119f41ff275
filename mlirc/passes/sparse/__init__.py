"""From sparse tensors to loops over the buffers that store them."""
