"""Recognition of binary files by their first bytes."""

SQLITE_SIGNATURE = b"SQLite format 3\0"
# The magic number and the first Thrift field header. The letters alone may begin a text, since PAR1 is a protein.
PARQUET_SIGNATURE = b"PAR1\x15"
# Each description is worded for a message.
BINARY_SIGNATURES = {
    SQLITE_SIGNATURE: "an annotation project or another SQLite database",
    PARQUET_SIGNATURE: "a Parquet table",
    b"PK\3\4": "a ZIP archive, or an Office document such as .xlsx or .docx; save it as text or CSV",
    b"\xd0\xcf\x11\xe0\xa1\xb1": "an Office document such as .xls or .doc; save it as text or CSV",
    b"%PDF-": "a PDF document",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"GIF87a": "an image",
    b"GIF89a": "an image",
    b"\x1f\x8b": "compressed with gzip; decompress it, or give it the extension .gz",
    b"\xfd7zXZ\0": "compressed with xz; decompress it, or give it the extension .xz",
    b"BZh91AY&SY": "compressed with bzip2; decompress it, or give it the extension .bz2",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard; decompress it",
}


def is_safetensors(head: bytes) -> bool:
    """Return whether `head` is a 64-bit header size whose high half is zero, followed by a JSON object."""
    return head[4:9] == b"\0\0\0\0{"


def describe_binary_file(head: bytes) -> str | None:
    """Return what a file that begins with `head` is, or None unless it has a known binary signature."""
    if is_safetensors(head):
        return "a model file"
    return next((text for signature, text in BINARY_SIGNATURES.items() if head.startswith(signature)), None)
