"""Pieces of MLIR's text that many attributes share."""

_NAME_PUNCTUATION = str.maketrans("$.", "__")
_ESCAPES = {code: f"\\{code:02X}" for code in (*range(32), ord('"'), *range(127, 256))} | {ord("\\"): "\\\\"}


def quoted(text: str) -> str:
    """Strings hold arbitrary bytes: those that are not UTF-8 are kept as lone surrogates."""
    return f'"{text.encode("utf-8", "surrogateescape").decode("latin-1").translate(_ESCAPES)}"'


def keyword_or_quoted(text: str) -> str:
    if text.isascii() and text.isidentifier():
        return text
    is_bare = text.isascii() and text[:1] not in "$." and text.translate(_NAME_PUNCTUATION).isidentifier()
    return text if is_bare else quoted(text)
