"""Plans, options, and the commands that boot nothing."""

import os
import pty
import socket
import subprocess
import threading
from pathlib import Path

import pytest
from support import COMMAND, SAVED_LOG, barebench, parse, record, run

LOG = SAVED_LOG.read_bytes()


@pytest.mark.parametrize(
    "word",
    [
        "crytpo",
        "tsc/nothing",
        "colour=red",
        "exit=",
        "timer=cr0",
        "sizes=15",
        "sizes=64,",
        "sizes=64,64",
        "sizes=17m",
        "sizes=" + "9" * 60,
        "ensembles=1",
        "ensembles=5x0",
        "time=-1",
        "error=1e3",
        "$(reboot)",
        "größe",
        "console=ttyS4",
        "console=ttyS0,115200e7",
        "console=ttyS0,921600",
        "quiesce=dma,",
        "cpus=3-1",
        "label=it's",
    ],
)
def test_a_bad_word_is_named_before_anything_is_started(word):
    outcome = barebench("run", "tsc", word)
    assert outcome.status == 2
    assert word in outcome.err
    assert not Path("runs").exists()


def test_a_plan_past_the_limit_is_refused():
    outcome = barebench("image", "tsc " * 600, "-o", "x.iso")
    assert outcome.status == 2
    assert "longer than" in outcome.err


def test_benchmarks_run_once_each_in_the_order_named_in_any_case():
    outcome = run("TSC/Lfence tsc/cp tsc/lfence Ensembles=2X8", on="linux")
    assert [r["name"] for r in outcome.results(test="empty")] == ["tsc/lfence", "tsc/cpuid"]


def test_list_names_benchmarks_and_options():
    words = barebench("list").out.split()
    assert {"tsc/cr0", "crypto/aes128-cbc-hmac-sha1", "throttle/hardware", "smoke"} <= set(words)
    assert "exit=halt|poweroff|reboot|qemu" in words


@pytest.mark.parametrize("command", [["run", "--on", "linux", "smoke"], ["collect", "-"]])
def test_a_log_is_never_overwritten(command):
    Path("serial.log").write_text("precious")
    assert barebench(*command, "-o", ".").status == 2
    assert Path("serial.log").read_text() == "precious"


def test_an_image_replaces_an_image_and_nothing_else():
    Path("notes").write_text("precious")
    assert barebench("image", "-o", "notes").status == 2
    assert Path("notes").read_text() == "precious"
    assert [barebench("image", plan, "-o", "x.iso").status for plan in ("tsc", "crypto")] == [0, 0]
    assert b"barebench.mb crypto " in Path("x.iso").read_bytes()


def test_a_missing_build_is_explained():
    outcome = barebench("list", build="nowhere")
    assert outcome.status == 2
    assert "run `make`" in outcome.err


def test_collect_reads_standard_input():
    outcome = barebench("collect", "-", "--format", "json", "-o", "out", stdin=LOG)
    assert (outcome.status, outcome.out) == (0, parse(LOG).out)
    assert LOG.startswith(Path("out/serial.log").read_bytes())


def collect_while_sending(address, send, *options):
    command = [COMMAND, "collect", address, "--format", "json", "-o", "out", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"Waiting" in process.stderr.readline()
        threading.Thread(target=send, daemon=True).start()
        out, err = process.communicate(timeout=60)
    return process.returncode, out.decode(), err.decode()


def test_collect_reads_a_serial_port_and_stops_at_the_last_record():
    ours, theirs = pty.openpty()
    status, out, _ = collect_while_sending(os.ttyname(theirs), lambda: os.write(ours, LOG))
    assert (status, out) == (0, parse(LOG).out)


def test_collect_gives_up_on_a_benchmark_that_is_silent_past_its_deadline():
    sent = record(0, "start", {}) + record(1, "begin", {"name": "a/b", "deadline_s": 0.1})
    with socket.create_server(("127.0.0.1", 0)) as server:
        connections = []

        def send():
            connections.append(server.accept()[0])
            connections[0].sendall(sent)

        address = f"socket://127.0.0.1:{server.getsockname()[1]}"
        status, _, err = collect_while_sending(address, send, "--timeout", "1")
    assert status == 3
    assert "hung during a/b" in err
    assert Path("out/serial.log").read_bytes() == sent


def test_collect_names_a_port_that_does_not_open():
    outcome = barebench("collect", "./no-such-port")
    assert outcome.status == 2
    assert "no-such-port" in outcome.err
