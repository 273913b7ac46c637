"""Writes the GRUB ISO, which boots under BIOS and UEFI, from a CD or a disk."""

import shlex
import shutil
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory

from barebench.errors import Refusal
from barebench.targets import MODULE_NAME, Job
from barebench.tools import ROOT, built, run_tool

VOLUME_ID = "BAREBENCH"
VOLUME_ID_OFFSET = 16 * 2048 + 40  # in ISO 9660's primary volume descriptor
GRUB_MODULES = "normal echo boot multiboot2 all_video part_gpt part_msdos"


def _is_our_image(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        file.seek(VOLUME_ID_OFFSET)
        return file.read(32).rstrip() == VOLUME_ID.encode()


def write_iso(path: Path, job: Job) -> None:
    path = path.resolve()
    if path.exists() and not _is_our_image(path):
        raise Refusal(f"{path} exists and is not a barebench image, so it stays as it is")
    if not path.parent.is_dir():
        raise Refusal(f"there is no folder {path.parent}")
    with TemporaryDirectory(dir=path.parent, prefix=".barebench-") as folder:
        boot = Path(folder, "tree/boot")
        (boot / "grub").mkdir(parents=True)
        shutil.copy(built("barebench.mb"), boot)
        config = Template((ROOT / "boot/grub.cfg").read_text())
        module = f"module2 --nounzip /boot/{MODULE_NAME}" if job.save_module(boot) else ""
        (boot / "grub/grub.cfg").write_text(
            config.substitute(plan=shlex.join(job.plan), module=module)
        )
        options = [f"--install-modules={GRUB_MODULES}", "--fonts=", "--locales=", "--themes="]
        run_tool(
            ["grub-mkrescue", *options, "-o", "image.iso", "tree", "-volid", VOLUME_ID], cwd=folder
        )
        Path(folder, "image.iso").replace(path)
