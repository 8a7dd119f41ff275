"""Keeps LLVM 22 from a miscompile for AVX-512.

Its code generator folds a truncation into a masked store. If the mask then has one known lane, it stores that lane at
the width from before the truncation, over whatever follows. Legalisation also makes such masks and truncations, so
neither can be told from the IR. A second use of the value, which costs no instruction, prevents the folding.
"""

import re

STORES = re.compile(r"llvm\.(?:masked|vp)\.store\.v\d+i(?:8|16|32)\.")
_CALL = re.compile(rf'\n +(?:tail )?call void @{STORES.pattern}\w+\((<\d+ x i\d+>)[^%,\n]* (%(?:[\w.$-]+|"[^"]*")),')


def with_second_uses(text: str) -> str:
    """For LLVM IR that the optimiser has finished with, as it makes masked stores too."""
    return _CALL.sub(r"\n  call void (...) @llvm.fake.use(\1 \2)\g<0>", text) if STORES.search(text) else text
