"""Both throttles, on emulators with repeatable time and on a model of the register."""

from pathlib import Path

import pytest
from cpu_model import MODULATION, PER_THREAD, intel
from support import run, value

SANDY_BRIDGE = ["--cpu-model", "corei7_sandy_bridge_2600k"]


def duties(outcome):
    return {
        result["params"]["duty_percent"]: value(result, "measured_percent")
        for result in outcome.results()
        if result["status"] == "ok"
    }


def on_model(cpu):
    """The outcome, and each value that was written to the register of each thread."""
    outcome, writes = cpu.run("throttle/hardware smoke")
    by_thread = [
        [v for by, index, v in writes if (by, index) == (thread, MODULATION)] for thread in range(2)
    ]
    assert by_thread[0] == by_thread[1], "siblings must be set alike"
    assert not cpu.faults
    return outcome, by_thread[0]


def test_the_software_throttle_gives_the_duty_asked_for():
    measured = duties(run("throttle/software", on="bochs"))
    assert measured == pytest.approx({percent: percent for percent in range(10, 91, 10)}, abs=1)


@pytest.mark.parametrize(("fine", "values"), [(0, range(0x12, 0x20, 2)), (1, range(0x11, 0x20))])
def test_every_hardware_step_is_written_and_measured(fine, values):
    outcome, writes = on_model(intel(0x2A, power=fine << 5))
    assert {write for write in writes if write & 0x10} == set(values)
    measured = duties(outcome)
    assert list(measured) == [100 * (v - 0x10) / 16 for v in values]
    assert measured[12.5] < measured[87.5] / 2
    assert writes[-1] == 0


@pytest.mark.parametrize(("crash_at", "status"), [(0, 0), (0x14, 1)])
def test_the_register_gets_its_first_value_back_even_after_a_fault(crash_at, status):
    outcome, writes = on_model(
        intel(0x2A, crash_at=crash_at, msrs={MODULATION: (0x1C, 0x1E, PER_THREAD)})
    )
    assert outcome.status == status
    assert 0x0C in writes, "the unthrottled windows must switch firmware's setting off"
    assert writes[-1] == 0x1C


def test_a_register_that_slows_nothing_is_skipped():
    msrs = Path("msrs").absolute()
    msrs.write_text("0x19a 0 00000000 00000000 ffffffff ffffffe0 00000000 00000000\n")
    outcome = run("throttle/hardware", *SANDY_BRIDGE, f'--extra=cpu: msrs="{msrs}"', on="bochs")
    assert outcome.status == 1
    assert outcome.result()["status"] == "skipped"
    assert outcome.result()["reason"].endswith("takes the write and slows nothing")


@pytest.mark.parametrize(
    ("target", "options", "cause"),
    [
        ("bochs", SANDY_BRIDGE, "reading it faults"),
        ("tcg", ["--cpu-model", "qemu64,+acpi"], "does not read back"),
        ("tcg", ["--cpu-model", "qemu64"], "CPUID does not offer it"),
    ],
)
def test_a_missing_register_is_skipped(target, options, cause):
    result = run("throttle/hardware", *options, on=target).result()
    assert result["status"] == "skipped"
    assert "is missing" in result["reason"]
    assert cause in result["reason"]
