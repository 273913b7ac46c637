"""Made-up CPUs for tests/model/registers.c, from Intel's SDM and AMD's PPRs."""

import struct
import subprocess
from dataclasses import dataclass, field

from support import BUILD, parse

PER_THREAD, SHARED, DEAF = range(3)
MICROCODE, MODULATION = 0x8B, 0x19A


def bits(*positions):
    return sum(1 << position for position in positions)


@dataclass
class Cpu:
    """Threads 2n and 2n + 1 share a core, unless they are efficient ones."""

    vendor: str
    signature: int
    leaves: dict = field(default_factory=dict)  # leaf: {register: value}
    msrs: dict = field(default_factory=dict)  # index: (first value, writable bits, scope)
    threads: int = 4
    efficient: tuple = ()
    crash_at: int = 0

    def leaves_of(self, thread):
        b, d, c = struct.unpack("<3I", self.vendor.encode())
        apic_id = 0x40 + 2 * thread if thread in self.efficient else thread
        table = {
            (0, 0): {"a": 0x20, "b": b, "c": c, "d": d},
            (0x80000000, 0): {"a": 0x80000021},
            (1, 0): {"a": self.signature},
            (7, 0): {"d": bits(15) if self.efficient else 0},
            (0xB, 0): {"a": 1, "b": 2, "c": 0x100, "d": apic_id},
            (0xB, 1): {"a": 7, "b": self.threads, "c": 0x201, "d": apic_id},
            (0x1A, 0): {"a": (0x20 if thread in self.efficient else 0x40) << 24},
        }
        for leaf, registers in self.leaves.items():
            table[leaf, 0] = table.get((leaf, 0), {}) | registers
        return [[thread, *key, *(r.get(name, 0) for name in "abcd")] for key, r in table.items()]

    def run(self, plan):
        """The outcome, and each write as (thread, index, value). Refused ones go to `faults`."""
        leaves = [row for thread in range(self.threads) for row in self.leaves_of(thread)]
        msrs = [[index, *row] for index, row in self.msrs.items()]
        rows = [[self.threads, len(leaves), len(msrs), self.crash_at], *leaves, *msrs]
        done = subprocess.run(
            [BUILD / "test/model/barebench-linux", *plan.split()],
            input=" ".join(f"{number:x}" for row in rows for number in row).encode(),
            capture_output=True,
            check=True,
        )
        writes = [tuple(map(int, line.split())) for line in done.stderr.splitlines()]
        writes = [write for write in writes if write[1] != MICROCODE]
        self.faults = [write[:3] for write in writes if not write[3]]
        return parse(done.stdout), [write[:3] for write in writes if write[3]]


def intel(model, power=0, **changes):
    """With SpeedStep at 34 to 38 times the bus clock, turbo and clock modulation."""
    cpu = Cpu("GenuineIntel", 0x600 | (model & 0xF) << 4 | (model >> 4) << 16, **changes)
    cpu.leaves |= {1: {"c": bits(7), "d": bits(22)}, 6: {"a": bits(1) | power}}
    cpu.msrs = {
        0xCE: (0x1000_7001_2200, 0, SHARED),
        0x199: (0x1000, 0xFFFF | bits(32), PER_THREAD),
        MODULATION: (0, 0x1F if power & bits(5) else 0x1E, PER_THREAD),
        0x1A0: (0x85_0089, bits(38), SHARED),  # bit 3, thermal control, must stay as it is
        0x1A4: (0, 0x0F, PER_THREAD),
        0x1AD: (0x2324_2526, 0, SHARED),
    } | cpu.msrs
    return cpu


def amd(features=0, **changes):
    """Zen 4, with boost, P-states and prefetch control."""
    cpu = Cpu("AuthenticAMD", 0xA10F11, **changes)
    cpu.leaves |= {
        0x80000007: {"d": bits(7, 8, 9)},
        0x80000008: {"b": features},
        0x80000021: {"a": bits(2, 13)},
    }
    cpu.msrs = {
        0xC0000108: (0x3C0, 0x2F, PER_THREAD),
        0xC0010015: (0x0900_0011, bits(25), PER_THREAD),
        0xC0010062: (2, 7, PER_THREAD),
    } | cpu.msrs
    return cpu
