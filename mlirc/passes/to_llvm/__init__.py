"""Lowerings to the llvm dialect."""
