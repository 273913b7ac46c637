"""The `barebench` command."""

import math
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial, reduce, wraps
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

import click

from barebench.capture import Capture, Patience, follow, new_log
from barebench.errors import Exit, Refusal
from barebench.image import write_iso
from barebench.launch import check_target, launch
from barebench.output import Style, show, tell
from barebench.plan import catalogue, checked_plan
from barebench.records import Scanner, refuse_format
from barebench.runs import assemble
from barebench.sources import Stream, open_port
from barebench.targets import Target

Command = Callable[..., None]
Decorator = Callable[[Command], Command]
choice = partial(click.Choice, case_sensitive=False)


def bundle(name: str, kind: type, *options: Decorator) -> Decorator:
    """Options that reach the command as one argument, a dataclass with a field for each."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def bundled(**arguments: Any) -> None:
            fields = {field: arguments.pop(field) for field in kind.__annotations__}
            command(**arguments, **{name: kind(**fields)})

        result: Command = bundled
        return reduce(lambda so_far, option: option(so_far), reversed(options), result)

    return decorate


style_options = bundle(
    "style",
    Style,
    click.option("--format", type=choice(["table", "json"]), default="table"),
    click.option("--details", is_flag=True, help="Show every metric in the table."),
)
timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=Target.timeout,
    metavar="SECONDS",
    help="Give up when the image is silent this long past its own deadline.",
)
target_options = bundle(
    "target",
    Target,
    click.option("--on", type=choice(["auto", "kvm", "tcg", "bochs", "linux"]), default="auto"),
    click.option("--boot", type=choice(["direct", "bios", "uefi"]), help="[default: direct]"),
    click.option("--medium", type=choice(["cd", "usb"]), default="cd", help="For bios and uefi."),
    click.option("--cpus", type=click.IntRange(1, 255), default=Target.cpus),
    click.option(
        "--memory", "memory_mib", type=click.IntRange(32), default=Target.memory_mib, metavar="MIB"
    ),
    click.option("--cpu-model", metavar="NAME", help="As QEMU or Bochs names it."),
    click.option("--extra", multiple=True, help="Arguments for QEMU, or a line of bochsrc."),
    timeout_option,
)
log_option = click.option(
    "-o",
    "--output",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for serial.log.  [default: runs/DATE-TIME]",
)


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise Refusal(str(error)) from error


@click.group(
    cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option()
def main() -> None:
    """Cycle-exact x86-64 benchmarks with no operating system in the way.

    A PLAN is a list of benchmark names, prefixes of names, and KEY=VALUE options.
    """


def conclude(capture: Capture, log: BinaryIO, style: Style) -> NoReturn:
    runs = assemble(capture.records)
    status = show(runs, style) if runs else Exit.USAGE
    if capture.problem:
        tell(f"Error: {capture.problem}", "red")
        lines = [
            f"  {line[:160].decode('ascii', 'replace')}" for line in capture.scanner.last_lines
        ]
        tell("\n".join(["The log ends with:", *lines]) if lines else "The log is empty.")
    tell(f"Log: {log.name}", "dim")
    sys.exit(status)


@main.command()
@click.argument("plan", nargs=-1)
@target_options
@log_option
@style_options
def run(plan: tuple[str, ...], target: Target, folder: Path | None, style: Style) -> None:
    """Boot the image in an emulator, run a plan and show the results."""
    check_target(target)
    words = checked_plan(plan)
    with new_log(folder) as log:
        conclude(launch(target, words, log, fallback="tcg"), log, style)


@main.command()
@click.argument("plan", nargs=-1)
@click.option("-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path))
def image(plan: tuple[str, ...], output: Path) -> None:
    """Write an ISO that runs a plan: for BIOS and UEFI, for a CD or a USB stick."""
    write_iso(output, checked_plan(plan))


@main.command()
@click.argument("source")
@click.option("--baud", type=click.IntRange(1), default=115200)
@timeout_option
@log_option
@style_options
def collect(source: str, baud: int, timeout: float, folder: Path | None, style: Style) -> None:
    """Save and show one run from SOURCE: a serial port, a pyserial URL, or - for standard input."""
    opened = nullcontext(Stream(sys.stdin.fileno())) if source == "-" else open_port(source, baud)
    with opened as stream, new_log(folder) as log:
        tell("Waiting for the image to start. Ctrl-C stops, and keeps the log.", "dim")
        conclude(follow(stream, log, Patience(math.inf, timeout)), log, style)


@main.command()
@click.argument("log", type=click.File("rb"))
@style_options
def parse(log: BinaryIO, style: Style) -> None:
    """Show the results in a saved log."""
    scanner = Scanner()
    chunks = iter(partial(log.read, 1 << 20), b"")
    runs = assemble([*(r for chunk in chunks for r in scanner.feed(chunk)), *scanner.finish()])
    if scanner.fatal:
        tell(f"Error: the image stopped: {scanner.fatal}", "red")
    if not runs and scanner.other_format is not None:
        raise refuse_format(scanner.other_format)
    if not runs:
        raise Refusal(f"{log.name} holds no barebench run")
    sys.exit(show(runs, style))


@main.command("list")
def list_() -> None:
    """Name the benchmarks and the options of a plan."""
    records = catalogue()
    sections = {
        "Benchmarks": [
            (r.body["name"], r.body["summary"]) for r in records if r.kind == "benchmark"
        ],
        "Options": [
            (f"{r.body['name']}={r.body['values']}", r.body["summary"])
            for r in records
            if r.kind == "option"
        ]
        + [("smoke", "Cut every time budget short")],
    }
    formatter = click.HelpFormatter()
    for title, rows in sections.items():
        with formatter.section(title):
            formatter.write_dl(sorted(rows))
    click.echo(formatter.getvalue(), nl=False)
