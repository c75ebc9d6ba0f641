"""Ogg pages (RFC 3533), read and written as the bytes come.

FFmpeg's own demuxer blocks until it has more to read, and its muxer holds a page back. A live call
can afford neither.
"""

import struct
import zlib
from collections.abc import Iterator, Sequence

from antiphon.errors import AudioError

MAX_PACKET_BYTES = 64 * 1024
_MAGIC = b"OggS\0"  # and the version
_HEADER = struct.Struct("<5sBqIIIB")  # magic, flags, position, stream, page, checksum, segments
_CHECKSUM = slice(22, 26)
_FIRST_PAGE = 2
_FULL = 255  # a segment of this length is continued by the next
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def _checksum(page: bytes | bytearray) -> bytes:
    """Ogg's CRC is zlib's with the bits in the other order, and without its two inversions."""
    blanked = page[: _CHECKSUM.start] + bytes(4) + page[_CHECKSUM.stop :]
    mirrored = zlib.crc32(blanked.translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return mirrored.to_bytes(4, "big").translate(_MIRRORED)


class OggWriter:
    def __init__(self) -> None:
        self._pages = 0

    def page(self, packets: Sequence[bytes], position: int = 0) -> bytes:
        """`position` is the count of samples up to the end of the last packet."""
        segments = b"".join(bytes([_FULL] * (len(p) // _FULL) + [len(p) % _FULL]) for p in packets)
        flags = 0 if self._pages else _FIRST_PAGE
        header = _HEADER.pack(_MAGIC, flags, position, 1, self._pages, 0, len(segments))
        page = bytearray(header + segments + b"".join(packets))
        page[_CHECKSUM] = _checksum(page)
        self._pages += 1
        return bytes(page)


class OggReader:
    def __init__(self) -> None:
        self._unread, self._packet = bytearray(), bytearray()

    def packets(self, data: bytes) -> Iterator[bytes]:
        """The packets that these bytes complete. The stream may be cut anywhere."""
        self._unread += data
        while page := self._next_page():
            start = _HEADER.size + page[_HEADER.size - 1]
            for length in page[_HEADER.size : start]:
                self._packet += page[start : start + length]
                start += length
                if len(self._packet) > MAX_PACKET_BYTES:
                    raise AudioError(f"an Ogg packet is larger than {MAX_PACKET_BYTES} bytes")
                if length < _FULL:
                    yield bytes(self._packet)
                    self._packet.clear()

    def _next_page(self) -> bytearray | None:
        unread = self._unread
        if not _MAGIC.startswith(unread[: len(_MAGIC)]):
            raise AudioError("not an Ogg stream")
        if len(unread) < _HEADER.size:
            return None
        body = _HEADER.size + unread[_HEADER.size - 1]
        end = body + sum(unread[_HEADER.size : body])
        if len(unread) < end:
            return None
        page, self._unread = unread[:end], unread[end:]
        if page[_CHECKSUM] != _checksum(page):
            raise AudioError("an Ogg page is damaged")
        return page
