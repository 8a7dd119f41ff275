"""MLIR's text: reading it, writing it, and the formats that give ops their own syntax."""
