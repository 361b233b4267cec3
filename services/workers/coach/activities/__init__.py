"""Reads the activities in a file, whose format is told by its content."""

import gzip
import zlib
from io import BytesIO

from cardmesh.tables import TableError

from .activity import ParsedFile, Unreadable
from .columns import OpenColumn
from .exports import Glossary, Units, read_export
from .recordings import damaged, read_fit, read_xml

__all__ = ["Glossary", "OpenColumn", "ParsedFile", "Units", "Unreadable", "read_activities"]

_LARGEST_MIB = 64
_PADDING = b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n"  # Byte-order marks and white space.


def read_activities(
    data: bytes, name: str, units: Units | None = None, glossary: Glossary | None = None
) -> ParsedFile:
    """Reads a CSV export or a GPX, TCX or FIT file, gzipped or not. Raises Unreadable."""
    if data.startswith(b"\x1f\x8b"):
        data = _unpacked(data, name)
    if not data.strip(_PADDING):
        raise Unreadable(f"{name} is empty. Export it again.", f"{name} 是空文件，请重新导出。")
    if data.startswith(b"PK\x03\x04") and name.lower().endswith(".zip"):
        raise Unreadable(
            f"{name} is a ZIP archive. Unpack it and send the folder.",
            f"{name} 是 ZIP 压缩包，请解压后发送文件夹。",
        )
    try:
        # One that is cut short within its header has only its name to tell it by.
        if data[8:12] == b".FIT" or (len(data) < 12 and ".fit" in name.lower()):
            return read_fit(data, name)
        if data.lstrip(_PADDING).startswith(b"<"):
            return read_xml(data, name)
        return read_export(data, name, units, glossary or Glossary())
    except TableError as error:
        raise Unreadable(str(error), f"无法读取 {name}：{error}") from None


def _unpacked(data: bytes, name: str) -> bytes:
    try:
        with gzip.GzipFile(fileobj=BytesIO(data)) as packed:
            data = packed.read(_LARGEST_MIB * 2**20 + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise damaged(name, error) from None
    if len(data) > _LARGEST_MIB * 2**20:
        raise Unreadable(
            f"{name} unpacks to more than {_LARGEST_MIB} MiB. Send the CSV export instead.",
            f"{name} 解压后超过 {_LARGEST_MIB} MiB，请改发 CSV 导出文件。",
        )
    return data
