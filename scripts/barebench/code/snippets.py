"""Reads snippets, and assembles any number of them in one run of NASM."""

import json
import re
import struct
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from barebench.code import Candidate, CodeOptions
from barebench.errors import Refusal
from barebench.tools import built, program

PARTS = ("init", "setup", "body", "tail")  # see enum snippet_part
MAX_PART_BYTES = 64 << 10
MAX_SNIPPETS = 20_000
MAX_FILE_BYTES = 16 << 20
MAX_ERRORS_SHOWN = 10

# Other assemblers' words, in NASM's terms.
PRELUDE = """\
bits 64
default rel
%idefine ptr
%idefine xmmword oword
%idefine ymmword yword
%idefine zmmword zword
%idefine tbyte tword
%idefine movabs mov
"""
STATEMENT = re.compile(r"""(?:'[^']*'|"[^"]*"|[^;#\n])+|#.*""")
LABEL = re.compile(r"\s*([\w.$@?]+)\s*:")
WORD = re.compile(r"""'[^']*'|"[^"]*"|[\w.$@?]+""")
# A first operand that is a register, of an instruction that writes to it.
DESTINATION = re.compile(
    r"(?:times \S+ )?(?!(?:cmp|test|bt|push|v?u?comis.|v?ptest) )(?P<mnemonic>\w+) "
    r"(?P<register>[xyz]mm\d+|k\d|r\d+[dwb]?|[re]?(?:[a-d]x|[sd]i|[sb]p)|[a-d][lh])\s*(?:[,{]|$)"
)
ERROR = re.compile(r"^statement:(\d+): (?:error|fatal): (.*?)(?: \[-w.*)?$", re.M)


@dataclass(frozen=True)
class Source:
    text: str
    origin: str  # as "--setup" or "file.txt:12"


@dataclass
class Snippet:
    name: str
    parts: dict[str, Source] = field(default_factory=dict)


def inline_snippet(text: str) -> Snippet:
    return Snippet(" ".join(text.replace("\n", "; ").split()), {"body": Source(text, "snippet")})


def read_snippets(path: Path) -> list[Snippet]:
    """Lines of `NAME: CODE`, `NAME.setup: CODE` and `NAME.init: CODE`."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise Refusal(f"{path} is larger than {MAX_FILE_BYTES >> 20} MiB")
    data = path.read_bytes()
    snippets: dict[str, Snippet] = {}
    for number, line in enumerate(
        data.decode(json.detect_encoding(data), "replace").splitlines(), 1
    ):
        if not line.partition("#")[0].strip(" \t\xa0\x1a"):
            continue
        origin = f"{path}:{number}"
        found = re.fullmatch(r"\s*([^:#\0]+?)(?:\.(init|setup))?\s*:([^\0]*)", line, re.I)
        if not found:
            raise Refusal(f"{origin}: a line in a file of snippets must be NAME: CODE")
        name, part = " ".join(found[1].split()), (found[2] or "body").lower()
        parts = snippets.setdefault(name, Snippet(name)).parts
        if part in parts:
            raise Refusal(f"{origin}: '{name}' already has its {part}, at {parts[part].origin}")
        parts[part] = Source(found[3], origin)
    for snippet in snippets.values():
        if "body" not in snippet.parts:
            origin = next(iter(snippet.parts.values())).origin
            raise Refusal(f"{origin}: there is no snippet named '{snippet.name}'")
    if not snippets:
        raise Refusal(f"{path} holds no snippets")
    return list(snippets.values())


@dataclass(frozen=True)
class _Statement:
    labels: list[str]
    code: str
    text: str
    origin: str


def _statements(source: Source, scope: str) -> list[_Statement]:
    """Labels are renamed, so that each part has its own. `1b` and `1f` work as in GNU's syntax."""
    split = []
    for match in STATEMENT.findall(source.text):
        text = code = " ".join(match.split()) if "'" not in match else match.strip()
        labels = []
        while label := LABEL.match(code):
            labels.append(label[1])
            code = code[label.end() :]
        if text and not text.startswith("#"):
            split.append((labels, code, text))

    definitions = [(label, i) for i, (labels, _, _) in enumerate(split) for label in labels]

    def private(label: str, index: int) -> str:
        return f"..@{scope}_{label}" + (f"_{index}" if label.isdigit() else "")

    def renamed(code: str, index: int) -> str:
        names = {label: private(label, i) for label, i in definitions if not label.isdigit()}
        names |= {f"{n}b": private(n, i) for n, i in definitions if n.isdigit() and i <= index}
        names |= {f"{n}f": private(n, i) for n, i in definitions[::-1] if n.isdigit() and i > index}
        mnemonic, space, operands = code.strip().partition(" ")
        return mnemonic + space + WORD.sub(lambda word: names.get(word[0], word[0]), operands)

    return [
        _Statement([private(label, i) for label in labels], renamed(code, i), text, source.origin)
        for i, (labels, code, text) in enumerate(split)
    ]


def _vector_or(mnemonic: str, width: str, number: int) -> str:
    """In the encoding of `mnemonic`, and on its side of the integer and floating-point divide."""
    register = f"{width}mm{number}"
    name = "por" if re.match(r"v?(p(?!erm(il|2f))|aes|sha|movdq)", mnemonic) else "orps"
    if not mnemonic.startswith("v"):
        return f"{name} {register}, {register}"
    name = "vpord" if width == "z" or number > 15 else f"v{name}"
    return f"{name} {register}, {register}, {register}"


def _tail(body: list[_Statement]) -> Source:
    """An instruction of one cycle that reads the register which the body writes last."""
    for statement in reversed(body):
        if found := DESTINATION.match(code := statement.code.lower()):
            register = found["register"]
            if found["mnemonic"] in ("mul", "div", "idiv", "imul") and "," not in code:
                break  # its operand is a source
            if re.fullmatch(r"k\d", register):
                return Source(f"korw {register}, {register}, {register}", "")
            if vector := re.fullmatch(r"([xyz])mm(\d+)", register):
                return Source(_vector_or(found["mnemonic"], vector[1], int(vector[2])), "")
            return Source(f"add {register}, {register}", "")
    return Source("add rax, rax", "")


def _listing(statements: list[_Statement]) -> Iterator[str]:
    """A table of each statement's offset and of the end, and then the code."""
    yield PRELUDE
    yield from (f"dd ..@{number}" for number in range(len(statements) + 1))
    for number, statement in enumerate(statements):
        yield f"%line {number + 1}+0 statement"
        yield from (f"{label}:" for label in statement.labels)
        # With our label before it, a misspelt word cannot pass for a label.
        yield f"..@{number}: {statement.code}"
    yield f"..@{len(statements)}:"


def _run_nasm(statements: list[_Statement], folder: Path) -> bytes:
    (folder / "snippets.asm").write_text("\n".join(_listing(statements)), errors="replace")
    # A warning means that the code is not what was written, such as an immediate cut short.
    command = [program("nasm"), "-f", "bin", "-Werror", "-o", "snippets.bin", "snippets.asm"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if not done.returncode:
        return (folder / "snippets.bin").read_bytes()
    errors = {int(number) - 1: why for number, why in reversed(ERROR.findall(done.stderr))}
    messages = [
        f"{statements[number].origin}: {why}\n    {statements[number].text}"
        for number, why in sorted(errors.items())[:MAX_ERRORS_SHOWN]
    ]
    raise Refusal("\n".join(["the code does not assemble:", *(messages or [done.stderr])]))


def assemble(snippets: list[Snippet], options: CodeOptions, folder: Path) -> list[Candidate]:
    if len(snippets) > MAX_SNIPPETS:
        raise Refusal(f"there are {len(snippets)} snippets, and the limit is {MAX_SNIPPETS}")
    common = {"init": Source(options.init, "--init"), "setup": Source(options.setup, "--setup")}
    statements: list[_Statement] = []
    extents = []  # for each snippet, where each of its parts starts, and where the last ends
    for index, snippet in enumerate(snippets):
        edges = [len(statements)]
        for part in PARTS:
            if part == "tail":
                statements += _statements(_tail(statements[edges[-2] :]), "")
            for nth, sources in enumerate([common, snippet.parts]):
                if part in sources:
                    statements += _statements(sources[part], f"{part}{index}_{nth}")
            edges.append(len(statements))
        extents.append(edges)

    code = _run_nasm(statements, folder)
    offsets = struct.unpack_from(f"<{len(statements) + 1}I", code)
    runtime = built("snippet.elf").read_bytes()
    candidates = []
    for snippet, edges in zip(snippets, extents, strict=True):
        ranges = [range(edges[i], edges[i + 1]) for i in range(len(PARTS))]
        parts = tuple(code[offsets[r.start] : offsets[r.stop]] for r in ranges)
        origin = snippet.parts["body"].origin
        if not parts[PARTS.index("body")]:
            raise Refusal(f"{origin}: '{snippet.name}' has no instructions")
        if max(map(len, parts)) > MAX_PART_BYTES:
            raise Refusal(f"{origin}: '{snippet.name}' is longer than {MAX_PART_BYTES >> 10} KiB")
        places = tuple(
            (
                part * MAX_PART_BYTES + offsets[number] - offsets[numbers.start],
                f"`{statements[number].text}` ({statements[number].origin})",
            )
            for part, numbers in enumerate(ranges)
            for number in numbers
        )
        info = {
            part: text
            for part, numbers in zip(PARTS[:-1], ranges, strict=False)
            if (text := "; ".join(statements[n].text for n in numbers)) not in ("", snippet.name)
        }
        candidates.append(Candidate(snippet.name, runtime, places, info, parts))
    return candidates
