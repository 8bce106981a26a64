"""The bytes of a text file, which may be gzipped."""

import codecs
import gzip
import zlib
from pathlib import Path

from strive_loaders._messages import damaged, malformed
from strive_loaders.errors import MalformedLogError

HEAD_BYTES = 1 << 16
_GZIP_MAGIC = b"\x1f\x8b"


def read_bytes(path: Path, limit_bytes: int = -1) -> bytes:
    """Return the content, unzipped, with no byte-order mark and with lines that end in LF."""
    with path.open("rb", buffering=0) as file:
        is_zipped = file.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC
        file.seek(0)
        try:
            data = (gzip.GzipFile(fileobj=file) if is_zipped else file).read(limit_bytes)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise damaged(path, "gzip", error) from error
    data = data.removeprefix(codecs.BOM_UTF8)
    head = data[:HEAD_BYTES]
    if head.count(b"\r") > 2 * head.count(b"\n"):
        return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data


def decode(path: Path, data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise not_utf8(path, data.count(b"\n", 0, error.start) + 1) from error


def not_utf8(path: Path, line: int) -> MalformedLogError:
    return malformed(
        path, 'the text is not UTF-8. Save the file as UTF-8 (in Excel, "CSV UTF-8").', line
    )
