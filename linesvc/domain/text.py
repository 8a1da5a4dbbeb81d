"""Keeps outside text (barcodes, MES fields) from acting on a terminal or a log."""


def printable(text: str) -> str:
    """The text on one line, with control characters spelled out as escapes."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
