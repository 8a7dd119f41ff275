"""The passes, a folder a stage. `pipeline.py` is the road through them."""
