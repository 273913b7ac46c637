"""How exact, steady, honest and quick `barebench measure` is, beside Google Benchmark.

Usage: precision.py [RUNS]
"""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from barebench.code.toolchain import DEFAULT_CFLAGS
from barebench.model import Metric, Report
from rich import box
from rich.console import Console
from rich.table import Table

HERE = Path(__file__).resolve().parent
COMMAND = Path(sys.executable).with_name("barebench")
WORKLOADS = ["latency_chain", "throughput_loop", "copy_64k"]
# The same on every Intel core since Nehalem but Atom, and on every Zen.
LATENCIES = {
    "add rax, rbx": 1,
    "ror rax, 3": 1,
    "imul rax, rax": 3,
    "crc32 rax, rax": 3,
    "imul rax, rax; add rax, rbx": 4,
    "times 100 imul rax, rax": 300,
}
ADDED = range(1, 13)


@dataclass(frozen=True)
class Trial:
    answer: Metric
    seconds: float  # from the source to the answer
    build_seconds: float = 0


def timed(command: Sequence[str | Path], folder: str) -> tuple[bytes, float]:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, check=True)
    return done.stdout, time.perf_counter() - start


def ours(on: str, folder: str, *arguments: str | Path) -> list[Trial]:
    output, seconds = timed([COMMAND, "measure", "--on", on, "--format=json", *arguments], folder)
    (run,) = Report.model_validate_json(output).runs
    return [Trial(result.metrics["cycles"], seconds) for result in run.results]


def google(workload: str, folder: str) -> Trial:
    flags = [*(flag for flag in DEFAULT_CFLAGS if flag != "-g"), f"-DWORKLOAD={workload}"]
    _, building = timed(["g++", *flags, HERE / "google.cpp", "-lbenchmark", "-o", "google"], folder)
    output, running = timed(["./google", "--benchmark_format=json"], folder)
    nanoseconds = json.loads(output)["benchmarks"][0]["cpu_time"]
    return Trial(Metric(value=nanoseconds), building + running, building)


def working_targets(folder: str) -> list[str]:
    try:
        ours("kvm", folder, "nop", "smoke")
    except subprocess.CalledProcessError:
        return ["linux"]
    return ["kvm", "linux"]


def show(title: str, headers: str, rows: list[list[str]]) -> None:
    table = Table(*headers.split("|"), title=title, title_justify="left", box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*row)
    Console(width=120).print(table)


def exactness(targets: list[str], folder: str) -> None:
    rows = []
    for on in targets:
        chains = zip(ours(on, folder, *LATENCIES), LATENCIES.values(), strict=True)
        worst = max(abs(trial.answer.value / known - 1) for trial, known in chains)
        rows.append([on, "latency chains", f"{worst:.3%}", "1%"])
        for instruction in ("add rax, rbx", "imul rax, rax"):
            trials = ours(on, folder, "--once", *(f"times {n} {instruction}" for n in ADDED))
            pairs = zip(trials, ADDED, strict=True)
            worst = max(abs(t.answer.value - n * LATENCIES[instruction]) for t, n in pairs)
            rows.append([on, f"--once, 1 to 12 of {instruction}", f"{worst:.2f} cycle", "0.5"])
    show("Against known latencies", "on|code|worst miss|target", rows)


def spread(trials: list[Trial]) -> float:
    """The interquartile range over the median."""
    low, median, high = statistics.quantiles(trial.answer.value for trial in trials)
    return float((high - low) / median)


def median_seconds(trials: list[Trial]) -> float:
    return statistics.median(trial.seconds for trial in trials)


def steadiness(targets: list[str], runs: int, folder: str) -> None:
    rows = []
    for workload in WORKLOADS:
        peer: list[Trial] = []
        own: dict[str, list[Trial]] = {on: [] for on in targets}
        for _ in range(runs):
            peer.append(google(workload, folder))
            for on in targets:
                own[on] += ours(on, folder, HERE / "ours.c", f"--cflags=-DWORKLOAD={workload}")
        running = statistics.median(trial.seconds - trial.build_seconds for trial in peer)
        nanoseconds = statistics.median(trial.answer.value for trial in peer)
        times = f"{median_seconds(peer):.2f} ({running:.2f} to run)"
        rows.append([workload, "Google", f"{nanoseconds:.1f} ns", f"{spread(peer):.3%}", "", times])
        for on, trials in own.items():
            answers = [trial.answer for trial in trials]
            median = statistics.median(answer.value for answer in answers)
            covering = sum(abs(a.value - median) <= (a.error or 0) for a in answers)
            error = statistics.median((a.error or 0) / a.value for a in answers)
            spreads = f"{spread(trials):.3%}", f"{spread(trials) / spread(peer):.2f}"
            honesty = f"{covering}/{runs}", f"{error:.2%}"
            seconds = f"{median_seconds(trials):.2f}"
            rows.append(["", on, f"{median:.1f} cycles", *spreads, seconds, *honesty])
    headers = "code|tool|median|IQR|of Google's|seconds|hold the median|median error"
    show(f"{runs} alternating runs, each from source to answer", headers, rows)


def quickness(targets: list[str], folder: str) -> None:
    peer: list[Trial] = []
    own: dict[str, list[Trial]] = {on: [] for on in targets}
    for _ in range(9):
        peer.append(google("latency_chain", folder))
        for on in targets:
            own[on] += ours(on, folder, "times 100 imul rax, rax")
    rows = [
        [
            tool,
            f"{median_seconds(trials):.2f}",
            f"{median_seconds(trials) / median_seconds(peer):.2f}",
        ]
        for tool, trials in ({"Google": peer} | own).items()
    ]
    show("From the command to a snippet's answer", "tool|median seconds|of Google's", rows)


def main() -> None:
    with TemporaryDirectory() as folder:
        targets = working_targets(folder)
        exactness(targets, folder)
        quickness(targets, folder)
        steadiness(targets, int(sys.argv[1]) if sys.argv[1:] else 40, folder)


if __name__ == "__main__":
    main()
