"""Where a log comes from: a serial port, a stream, or a program that we started."""

import os
import select
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import serial

from barebench.capture import Ended
from barebench.errors import Refusal
from barebench.tools import spawn

CHUNK_BYTES = 1 << 16


@dataclass
class Stream:
    descriptor: int

    def read(self, timeout: float) -> bytes:
        if not select.select([self.descriptor], [], [], timeout)[0]:
            return b""
        if data := os.read(self.descriptor, CHUNK_BYTES):
            return data
        raise Ended("the input ended")


@dataclass
class Port:
    port: serial.SerialBase

    def read(self, timeout: float) -> bytes:
        if self.port.timeout != timeout:
            self.port.timeout = timeout
        return self.port.read(getattr(self.port, "in_waiting", 0) or 1)

    def write(self, data: bytes) -> None:
        self.port.write(data)


@contextmanager
def open_port(address: str, baud: int) -> Iterator[Port]:
    try:
        # Two readers of one port would each get part of the log.
        port = serial.serial_for_url(address, baudrate=baud, exclusive=True)
    except (serial.SerialException, ValueError) as error:
        raise Refusal(f"cannot open {address}: {error}") from error
    with port:
        yield Port(port)


@dataclass
class Child:
    """A program whose standard output is the log."""

    process: "subprocess.Popen[bytes]"
    name: str
    errors: IO[bytes]

    def read(self, timeout: float) -> bytes:
        assert self.process.stdout
        try:
            return Stream(self.process.stdout.fileno()).read(timeout)
        except Ended:
            raise self.ended(f"{self.name} ended with status {self.process.wait()}") from None

    def ended(self, why: str) -> Ended:
        """With the last that the program said."""
        self.errors.seek(0)
        lines = self.errors.read().decode(errors="replace").splitlines()
        return Ended("\n".join([why, *(f"  {line}" for line in lines[-8:])]))


@contextmanager
def start_child(command: Sequence[str | Path], **options: Any) -> Iterator[Child]:
    with TemporaryFile() as errors:
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": errors}
        with spawn(command, **(streams | options)) as process:
            try:
                yield Child(process, Path(command[0]).name, errors)
            finally:
                process.kill()
