"""Reads what we need from object files and linked programs."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from barebench.code import Places
from barebench.errors import Refusal
from barebench.tools import run_tool

SECTION = "barebench"
# struct barebench_benchmark in bench/include/barebench.h
DECLARATION = struct.Struct("<128s48xQ32QQQ")


@dataclass(frozen=True)
class Declaration:
    name: str
    has_reset: bool
    sizes: tuple[int, ...]
    fixed_bytes: int
    bytes_per_size: int


@contextmanager
def _opened(path: Path) -> Iterator[ELFFile]:
    try:
        with path.open("rb") as file:
            elf = ELFFile(file)
            if elf.get_machine_arch() != "x64":
                raise Refusal(f"{path} is not for x86-64")
            yield elf
    except ELFError as error:
        raise Refusal(f"{path} is not an ELF object file: {error}") from error


def section_alignment(path: Path, name: str) -> int:
    with _opened(path) as elf:
        section = elf.get_section_by_name(name)
        return int(section["sh_addralign"]) if section else 1


def _sizes(slots: list[int]) -> tuple[int, ...]:
    sizes = tuple(size for size in slots if size)
    if 0 in slots[: len(sizes)]:
        raise Refusal("a benchmark's .sizes holds 0, and each must be above that")
    return sizes


def declarations(path: Path) -> list[Declaration]:
    """In the order of the file. Before linking, `has_reset` is always false."""
    with _opened(path) as elf:
        section = elf.get_section_by_name(SECTION)
        data = section.data() if section else b""
    if len(data) % DECLARATION.size:
        raise Refusal(f"{path} was compiled with another version of barebench.h")
    return [
        Declaration(
            name.rstrip(b"\0").decode(errors="replace"),
            bool(reset),
            _sizes(sizes),
            fixed_bytes,
            bytes_per_size,
        )
        for name, reset, *sizes, fixed_bytes, bytes_per_size in DECLARATION.iter_unpack(data)
    ]


def places(program: Path) -> Places:
    """Each function and, where there is debugging information, each line of source."""
    listing = run_tool(["nm", "--numeric-sort", "--demangle", program]).decode(errors="replace")
    functions = {
        int(address, 16): re.sub(r"^bench_(\w+)_(loop|once)\b.*", r"\1", name)
        for address, name in re.findall(r"^([0-9a-f]+) [tTWi] (.*)", listing, re.M)
    }
    table = run_tool(["objdump", "--wide", "--dwarf=decodedline", program]).decode(errors="replace")
    lines: dict[int, str] = {}
    for file, line, address in re.findall(r"^(\S.*?) +(\d+|-) +0x([0-9a-f]+)", table, re.M):
        if line == "-":  # the end of a sequence, where another may start
            lines.setdefault(int(address, 16), "")
        elif not file.endswith("barebench.h"):
            lines[int(address, 16)] = f" ({Path(file).name}:{line})"
    found: list[tuple[int, str]] = []
    function = source = ""
    for address in sorted(functions.keys() | lines.keys()):
        function = functions.get(address, function)
        source = lines.get(address, source)
        if not found or found[-1][1] != function + source:
            found.append((address, function + source))
    return tuple(found)
