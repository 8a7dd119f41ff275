from mlirc.ir.op import Op

def verify(root: Op) -> None:
    """Raise CompileError at the first thing in `root` that is not valid."""
