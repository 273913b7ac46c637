"""Logs as capture tools and bad lines leave them."""

import re
from itertools import pairwise

import pytest
from barebench.records import Scanner
from barebench.runs import assemble
from hypothesis import given
from hypothesis import strategies as st
from support import SAVED_LOG, barebench, log_of, parse, record

LOG = SAVED_LOG.read_bytes().replace(b"\r", b"")
LINES = LOG.splitlines(keepends=True)
FIRST = next(i for i, line in enumerate(LINES) if line.startswith(b"BB1"))
A_RESULT = next(i for i, line in enumerate(LINES) if b" result " in line)
PLAIN = {"name": "a/b", "status": "ok", "metrics": {"cycles": [4, 0.01]}}


def runs_in(*chunks):
    scanner = Scanner()
    return assemble([*(r for chunk in chunks for r in scanner.feed(chunk)), *scanner.finish()])


(CLEAN,) = runs_in(LOG)


def test_the_saved_log_of_format_1_opens_whole():
    outcome = parse(SAVED_LOG.read_bytes())
    assert (outcome.status, outcome.run["complete"]) == (0, True)
    assert len(outcome.results()) == LOG.count(b" result {")
    first = re.search(rb'"cycles":\[([\d.]+),([\d.]+)\]', LOG)
    assert outcome.results("crypto")[0]["metrics"]["cycles"] == {
        "value": float(first[1]),
        "error": float(first[2]),
    }


HARMLESS = {
    "crlf": LOG.replace(b"\n", b"\r\n"),
    "cr-cr-lf": LOG.replace(b"\n", b"\r\r\n"),
    "cr": LOG.replace(b"\n", b"\r"),
    "no line ends": LOG.replace(b"\n", b""),
    "no final line end": LOG.partition(b"barebench: halted")[0].rstrip(),
    "timestamps": b"".join(b"[12:00:01.5] BB " + line for line in LINES),
    "colours": LOG.replace(b"result", b"\x1b[1;31mresult\x1b[0m"),
    "firmware first": bytes(range(256)) * 9 + b"BB1 BIOS\x1b[" + LOG,
    "utf-16-le": LOG.decode().encode("utf-16"),
    "utf-16-be": LOG.decode().encode("utf-16-be"),
    "sent again": b"".join(LINES[:9] + LINES[5:] + LINES),
    "mended by a resend": b"".join(LINES[:A_RESULT] + LINES[A_RESULT + 1 :] + LINES),
}


@pytest.mark.parametrize("form", HARMLESS)
def test_a_harmless_change_changes_nothing(form):
    assert runs_in(HARMLESS[form]) == [CLEAN]


@given(st.lists(st.integers(0, len(LOG)), max_size=9))
def test_it_does_not_matter_how_the_bytes_arrive(cuts):
    edges = [0, *sorted(cuts), len(LOG)]
    assert runs_in(*(LOG[a:b] for a, b in pairwise(edges))) == [CLEAN]


@given(st.integers(0, len(LOG)), st.integers(0, 40), st.binary(max_size=4))
def test_damage_never_yields_a_wrong_number(start, length, noise):
    (run,) = runs_in(LOG[:start] + noise + LOG[start + length :])
    for result in run.results:
        (original,) = (
            r for r in CLEAN.results if (r.name, r.params) == (result.name, result.params)
        )
        assert result.series == original.series
        assert all(original.metrics[name] == metric for name, metric in result.metrics.items())
    assert len(run.results) >= len(CLEAN.results) - 2
    assert not run.complete or run == CLEAN


@pytest.mark.parametrize(
    ("lines", "lost", "missing_results"),
    [
        (LINES[:A_RESULT] + LINES[A_RESULT + 1 :], 1, 1),
        (LINES[FIRST + 1 :], 1, 0),
        ([line for line in LINES if b" end {" not in line], 0, 0),
    ],
    ids=["a result", "the start", "the end"],
)
def test_a_loss_is_reported_beside_what_is_intact(lines, lost, missing_results):
    outcome = parse(b"".join(lines))
    assert outcome.status == 3
    assert (outcome.run["complete"], outcome.run["lost_records"]) == (False, lost)
    assert len(outcome.results()) == len(CLEAN.results) - missing_results
    assert outcome.run["environment"] == CLEAN.environment
    assert "Warning" in outcome.err


@pytest.mark.parametrize("second_id", ["0123abcd", "ffff0000"])
def test_each_boot_is_a_run(second_id):
    second = log_of(PLAIN, PLAIN | {"name": "a/c"}, environment="virtual", run_id=second_id)
    outcome = parse(log_of(PLAIN) + second)
    assert outcome.status == 0
    assert [len(run["results"]) for run in outcome.runs] == [1, 2]


def test_a_newer_format_is_refused_by_name():
    outcome = parse(record(0, "start", {}, version=2))
    assert outcome.status == 2
    assert "format 2" in outcome.err


@pytest.mark.parametrize("text", [b"", b"hello\n", bytes(range(256))])
def test_a_file_with_no_run_is_refused(text):
    outcome = parse(text)
    assert (outcome.status, outcome.out) == (2, "")
    assert "no barebench run" in outcome.err


@pytest.mark.parametrize(
    ("statuses", "expected"),
    [(["ok", "skipped"], 0), (["ok", "failed"], 1), (["skipped"], 1), (["ok", "nonsense"], 3)],
)
def test_the_exit_status_follows_the_results(statuses, expected):
    assert parse(log_of(*(PLAIN | {"status": s} for s in statuses))).status == expected


def table(log):
    return parse(log, "--format", "table").out


def test_the_table_rounds_a_value_to_its_error_and_crops_nothing():
    metrics = {f"metric_number_{i}": [1234567.891, 0.0567] for i in range(12)}
    assert table(log_of(PLAIN | {"metrics": metrics})).count("1,234,567.891 ± 0.057") == 12


def test_the_table_shows_text_as_text():
    shown = table(log_of(PLAIN | {"params": {"name": "[red]x[/red] :smile: \x1b[2J"}}))
    assert r"[red]x[/red] :smile: \x1b[2J" in shown


def test_emulated_timings_are_marked_even_when_all_else_is_lost():
    assert "meaningless" in table(record(5, "result", PLAIN | {"flags": ["emulated"]}))


def test_a_table_prints_in_an_ascii_locale():
    env = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert "4.000 ± 0.010" in barebench("parse", "-", stdin=log_of(PLAIN), env=env).out
