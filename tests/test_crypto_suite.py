"""The crypto suite in the image. test_stitch.py compares the library with OpenSSL."""

import math

import pytest
from support import COUNTING, host_flags, run, value


@pytest.mark.skipif("sha_ni" not in host_flags(), reason="no emulator has a working SHA-NI")
@pytest.mark.parametrize("on", ["kvm", "linux"], indirect=True)
def test_both_paths_pass_their_known_answers(on):
    outcome = run("crypto smoke sizes=16,1504", on=on)
    assert outcome.status == 0
    assert [(*r["params"].values(), r["status"]) for r in outcome.results()] == [
        (path, size, variant, "ok")
        for path in ("westmere", "sha-ni")
        for size in (16, 1504)
        for variant in ("cipher", "mac", "sequential", "stitched")
    ]


def test_the_figures_of_a_size_agree_with_each_other():
    # One instruction is one tick here, so the whole is the sum of its halves.
    outcome = run("crypto sizes=4k", COUNTING)
    rows = {r["params"]["variant"]: r for r in outcome.results(path="westmere")}
    cycles = {variant: value(row, "cycles") for variant, row in rows.items()}
    assert cycles["sequential"] == pytest.approx(cycles["cipher"] + cycles["mac"], rel=0.002)
    assert value(rows["mac"], "cycles_per_byte") == pytest.approx(cycles["mac"] / 4096, rel=1e-5)

    gain = rows["stitched"]["metrics"]["gain"]
    assert gain["value"] == pytest.approx(cycles["sequential"] / cycles["stitched"])
    shares = [rows[v]["metrics"]["cycles"]["error"] / cycles[v] for v in ("sequential", "stitched")]
    assert gain["error"] == pytest.approx(gain["value"] * math.hypot(*shares))
