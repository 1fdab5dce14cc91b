"""Messages to and from the binary: a count, then each field after its length."""

from __future__ import annotations

import contextlib
import os
import socket
import struct
from collections.abc import Sequence

_COUNT = struct.Struct("<I")


def receive(channel: socket.socket) -> list[bytes]:
    """Empty once the binary has ended."""

    def read(size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            if not (piece := channel.recv(size - len(data))):
                raise EOFError
            data += piece
        return bytes(data)

    def count() -> int:
        return int(_COUNT.unpack(read(_COUNT.size))[0])

    try:
        return [read(count()) for _ in range(count())]
    except (EOFError, ConnectionError):
        return []


def send(channel: socket.socket, fields: Sequence[object]) -> None:
    parts = [_COUNT.pack(len(fields))]
    for field in fields:
        encoded = field if isinstance(field, bytes) else os.fsencode(str(field))
        parts += _COUNT.pack(len(encoded)), encoded
    # If the binary has gone, the next receive() says so.
    with contextlib.suppress(ConnectionError):
        channel.sendall(b"".join(parts))
