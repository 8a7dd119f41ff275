"""From the llvm dialect to machine code: in this process, or in a file."""
