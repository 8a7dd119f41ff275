from mlirc.ir.handles import Block, Region

def reachable_blocks(region: Region) -> list[Block]:
    """The blocks that the entry leads to, each after those that dominate it."""
