"""Finds the intact records in a stream of bytes. docs/log-format.md defines them."""

import json
import re
import zlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from barebench.errors import Refusal

LOG_FORMAT = 1
MAX_LINE_BYTES = 4 << 20
MAX_HEADS = 8  # marker-like strings tried before one checksum

HEAD = re.compile(rb"BB(\d{1,4}) ([0-9a-f]{8}) (\d{1,12}) ([a-z]+) (?=\{)")
CHECKSUM = re.compile(rb"(?<=\}) \*([0-9a-f]{8})")
TERMINAL_CODE = re.compile(rb"\x1b\[[0-?]{0,64}[ -/]?[@-~]")
FATAL = b"barebench: fatal: "


@dataclass(frozen=True)
class Record:
    run: str
    sequence: int
    kind: str
    body: dict[str, Any]


class Scanner:
    """Takes a log in pieces of any size."""

    def __init__(self, only_run: str | None = None) -> None:
        self._only_run = only_run
        self._unfinished = bytearray()
        self.last_lines: deque[bytes] = deque(maxlen=8)
        self.fatal: str | None = None  # the image's last words, if it has said them
        self.other_format: int | None = None

    def feed(self, data: bytes) -> Iterator[Record]:
        # ASCII saved as UTF-16 differs only by zero bytes.
        *lines, rest = data.replace(b"\0", b"").replace(b"\r", b"\n").split(b"\n")
        if lines:
            lines[0] = bytes(self._unfinished) + lines[0]
            self._unfinished.clear()
        self._unfinished += rest
        del self._unfinished[:-MAX_LINE_BYTES]
        for line in filter(None, lines):
            self.last_lines.append(line)
            if b"BB" in line or FATAL in line:
                yield from self._scan(TERMINAL_CODE.sub(b"", line))

    def finish(self) -> Iterator[Record]:
        return self.feed(b"\n")

    def _scan(self, line: bytes) -> Iterator[Record]:
        if FATAL in line and not HEAD.search(line):
            self.fatal = line.partition(FATAL)[2].decode("ascii", "replace")
        if (head := HEAD.search(line)) and int(head[1]) != LOG_FORMAT:
            self.other_format = int(head[1])
        start = 0
        for checksum in CHECKSUM.finditer(line):
            for head in islice(HEAD.finditer(line, start, checksum.start()), MAX_HEADS):
                if zlib.crc32(line[head.start() : checksum.start()]) == int(checksum[1], 16):
                    if self._only_run in (None, head[2].decode()):
                        yield from _decode(head, line[head.end() : checksum.start()])
                    break
            start = checksum.end()


def refuse_format(version: int) -> Refusal:
    return Refusal(
        f"the log has format {version}, and this barebench reads format {LOG_FORMAT}: upgrade it"
    )


def _decode(head: re.Match[bytes], body: bytes) -> Iterator[Record]:
    if int(head[1]) != LOG_FORMAT:
        raise refuse_format(int(head[1]))
    try:
        # The image escapes text byte by byte, and the bytes are UTF-8.
        fields = json.loads(
            json.dumps(json.loads(body), ensure_ascii=False)
            .encode("latin-1")
            .decode(errors="replace")
        )
    except (ValueError, RecursionError):
        return  # it counts as lost
    yield Record(head[2].decode(), int(head[3]), head[4].decode(), fields)
