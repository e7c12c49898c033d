"""AVI files of Motion-JPEG and plain samples, which any player reads and which need no encoder."""

import struct
from collections.abc import Sequence

_HAS_INDEX, _INTERLEAVED, _KEY_FRAME = 0x10, 0x100, 0x10
_PCM, _SAMPLE_BYTES = 1, 2


def _chunk(name: bytes, *parts: bytes) -> bytes:
    data = b"".join(parts)
    return name + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)


def _stream(kind: bytes, rate: int, length: int, sample_bytes: int, form: bytes) -> bytes:
    """`kind` is the type and the codec. The stream has `length` frames or samples, `rate` a second."""
    header = struct.pack("<8s12x2I4xI4xiI8x", kind, 1, rate, length, -1, sample_bytes)
    return _chunk(b"LIST", b"strl", _chunk(b"strh", header), _chunk(b"strf", form))


def avi(jpegs: Sequence[bytes], size: tuple[int, int], frame_rate: int, samples: bytes, sample_rate: int) -> bytes:
    """`samples` are mono, of 16 bits, little-endian. With none, the file has no sound track."""
    bitmap = struct.pack("<3I2H4sI16x", 40, *size, 1, 24, b"MJPG", 3 * size[0] * size[1])
    streams = [_stream(b"vidsMJPG", frame_rate, len(jpegs), 0, bitmap)]
    if samples:
        wave = struct.pack("<2H2I2H", _PCM, 1, sample_rate, sample_rate * _SAMPLE_BYTES, _SAMPLE_BYTES, 16)
        streams.append(_stream(b"auds", sample_rate, len(samples) // _SAMPLE_BYTES, _SAMPLE_BYTES, wave))
    share, chunks, index, offset = sample_rate // frame_rate * _SAMPLE_BYTES, [], [], len(b"movi")
    for number, jpeg in enumerate(jpegs):
        for name, data in ((b"00dc", jpeg), (b"01wb", samples[number * share : (number + 1) * share])):
            if data:
                chunks.append(_chunk(name, data))
                index.append(struct.pack("<4s3I", name, _KEY_FRAME, offset, len(data)))
                offset += len(chunks[-1])
    flags = _HAS_INDEX | _INTERLEAVED
    header = struct.pack("<I8x2I4xI4x2I16x", 1_000_000 // frame_rate, flags, len(jpegs), len(streams), *size)
    headers = _chunk(b"LIST", b"hdrl", _chunk(b"avih", header), *streams)
    return _chunk(b"RIFF", b"AVI ", headers, _chunk(b"LIST", b"movi", *chunks), _chunk(b"idx1", *index))
