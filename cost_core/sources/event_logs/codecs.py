"""Unpacks whichever compression or encoding a log has, a piece at a time."""

import gzip
import io
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from typing import IO, Any

import cramjam

DAMAGE = (
    EOFError,
    gzip.BadGzipFile,
    zlib.error,
    zipfile.BadZipFile,
    zstd.ZstdError,
    cramjam.DecompressionError,
    struct.error,
)
_PIECE_BYTES = 2**17
_MAX_BLOCK_BYTES = 2**25  # the most that lz4-java writes; Spark's blocks are 32 KB
_LZ4_MAGIC = b"LZ4Block"
_SNAPPY_MAGIC = b"\x82SNAPPY\x00"
_LAYERS = 2  # Spark's own codec, and gzip on top of it


def unpacked(stream: IO[bytes]) -> io.BufferedReader:
    """The stream's plain content. Reading gives all that precedes any damage, then raises one of `DAMAGE`."""
    reader = _reader(_pieces(stream))
    for _ in range(_LAYERS):
        head = reader.peek(8)
        for magic, unpack in _CODECS.items():
            if head.startswith(magic):
                reader = _reader(unpack(reader))
    return reader


class _Pieces(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._rest = filter(None, pieces), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._pieces, b""))
        count = min(len(buffer), len(rest))
        buffer[:count], self._rest = rest[:count], rest[count:]
        return count


def _reader(pieces: Iterator[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_Pieces(pieces), _PIECE_BYTES)


def _pieces(stream: Any) -> Iterator[bytes]:
    while piece := stream.read1(_PIECE_BYTES):
        yield piece


def _block(stream: IO[bytes], size: int) -> bytes:
    if size > _MAX_BLOCK_BYTES or len(block := stream.read(size)) < size:
        raise EOFError
    return block


def _lz4_blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """lz4-java's block stream, which is not the LZ4 frame format."""
    while header := stream.read(21):
        magic, method, packed_size, size, _checksum = struct.unpack("<8sBIII", header)
        if magic != _LZ4_MAGIC or size > _MAX_BLOCK_BYTES:
            raise EOFError
        block = _block(stream, packed_size)
        stored_plain = method & 0xF0 == 0x10
        yield block if stored_plain else bytes(cramjam.lz4.decompress_block(block, output_len=size))


def _snappy_blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """snappy-java's stream, which is not Snappy's framing format."""
    while header := stream.read(4):
        if header == _SNAPPY_MAGIC[:4]:
            stream.read(12)
            continue
        block = _block(stream, *struct.unpack(">I", header))
        if cramjam.snappy.decompress_raw_len(block) > _MAX_BLOCK_BYTES:
            raise EOFError
        yield bytes(cramjam.snappy.decompress_raw(block))


def _utf16_text(stream: IO[bytes]) -> Iterator[bytes]:
    """As Windows PowerShell saves a command's output."""
    text = io.TextIOWrapper(stream, "utf-16", errors="replace", newline="")
    while piece := text.read(_PIECE_BYTES):
        yield piece.encode()


_CODECS: dict[bytes, Callable[[IO[bytes]], Iterator[bytes]]] = {
    b"\x1f\x8b": lambda stream: _pieces(gzip.GzipFile(fileobj=stream)),
    b"\x28\xb5\x2f\xfd": lambda stream: _pieces(zstd.ZstdFile(stream)),
    _LZ4_MAGIC: _lz4_blocks,
    _SNAPPY_MAGIC: _snappy_blocks,
    b"\xff\xfe": _utf16_text,
    b"\xfe\xff": _utf16_text,
}
