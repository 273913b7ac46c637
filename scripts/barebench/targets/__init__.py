"""The machines on which `barebench run` can start the bench."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    on: str
    boot: str | None = None
    medium: str = "cd"
    cpus: int = 1
    memory_mib: int = 256
    cpu_model: str | None = None
    extra: tuple[str, ...] = ()  # QEMU's arguments, or lines of Bochs's configuration
    timeout: float = 30
