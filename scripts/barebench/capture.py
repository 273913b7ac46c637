"""Follows a run as it happens, and saves every byte of its log."""

import itertools
import time
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, Protocol

from barebench.errors import Refusal
from barebench.progress import Progress, progress_bar
from barebench.records import Record, Scanner
from barebench.terminal import printable

LOG_NAME = "serial.log"
POLL_SECONDS = 0.5


class Ended(Exception):
    """No more bytes will come. The message says why."""


class Source(Protocol):
    def read(self, timeout: float) -> bytes:
        """What has arrived, or nothing after `timeout` seconds. May raise Ended."""


@dataclass(frozen=True)
class Patience:
    """In seconds."""

    first_record: float
    grace: float  # beyond the deadline that a benchmark announced
    slowdown: float = 1  # of the guest's time against ours


@dataclass
class Capture:
    records: list[Record] = field(default_factory=list)
    problem: str | None = None  # why it stopped before the last record
    interrupted: bool = False  # by the user
    scanner: Scanner = field(default_factory=Scanner)


def check_log_folder(folder: Path | None) -> None:
    if folder and (folder / LOG_NAME).exists():
        raise Refusal(f"{folder / LOG_NAME} exists, and a log is never overwritten")


def _new_run_folder() -> Path:
    stamp = datetime.now().strftime("%Y-%m-%d-%H%M%S")
    for attempt in itertools.count(1):
        folder = Path("runs", stamp if attempt == 1 else f"{stamp}-{attempt}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        break
    return folder


def new_log(folder: Path | None) -> BinaryIO:
    """Unbuffered, so that a kill loses nothing."""
    check_log_folder(folder)
    folder = folder or _new_run_folder()
    folder.mkdir(parents=True, exist_ok=True)
    return (folder / LOG_NAME).open("xb", buffering=0)


def follow(
    source: Source, log: BinaryIO, patience: Patience, only_run: str | None = None
) -> Capture:
    """With `only_run`, the records of any other are passed over."""
    capture = Capture(scanner=Scanner(only_run))
    try:
        with progress_bar() as bar:
            _read_to_end(source, log, patience, capture, bar)
    except (Ended, OSError) as ending:
        capture.problem = str(ending)
    except KeyboardInterrupt:
        capture.problem, capture.interrupted = "interrupted", True
    if capture.problem:
        capture.records += capture.scanner.finish()
        if capture.records and capture.records[-1].kind == "end":
            capture.problem = None
    return capture


def _read_to_end(
    source: Source, log: BinaryIO, patience: Patience, capture: Capture, bar: Progress
) -> None:
    doing, begun, limit = "before its first record", 0, patience.first_record
    heard = time.monotonic()
    while True:
        data = source.read(POLL_SECONDS)
        unwritten = memoryview(data)
        while unwritten:
            unwritten = unwritten[log.write(unwritten) :]
        records = list(capture.scanner.feed(data))
        capture.records += records
        for record in records:
            if record.kind == "start":
                doing, begun, limit = "after its first record", 0, patience.grace
                bar(total=record.body.get("cases"))
            elif record.kind == "begin":
                name = printable(record.body.get("name"))
                doing = f"during {name}"
                limit = record.body.get("deadline_s", 0) * patience.slowdown + patience.grace
                bar(completed=begun, description=name)
                begun += 1
            elif record.kind == "end":
                return
        if capture.scanner.fatal:
            raise Ended(f"the image stopped {doing}: {capture.scanner.fatal}")
        # Firmware that reboots for ever makes noise, so only a run's own output is a sign of life.
        if data and capture.records:
            heard = time.monotonic()
        if time.monotonic() - heard > limit:
            raise Ended(f"the image hung {doing}: nothing came for {limit:.0f} s")
