"""Checks that the model's baselines for recent architectures have the traffic that sm_90's have.

Occupancy and the size of a spill depend on the chip and on its machine code, so those may differ.
"""

from __future__ import annotations

import re
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "expectations/model"
LIKE_SM_90 = ("sm_80", "sm_86", "sm_89", "sm_100", "sm_120")
MAY_DIFFER = r", theoretical_occupancy = [\d.]+|(?m:^(uncounted_spill_bytes|accesses) = .*)"


def traffic(arch: str) -> dict[str, list[str]]:
    """The words of each entry, by its header."""
    text = re.sub(MAY_DIFFER, "", (FOLDER / f"{arch}.toml").read_text())
    entries = (entry.partition("\n") for entry in text.split("\n[tests.")[1:])
    return {header: body.split() for header, _, body in entries}


def main() -> None:
    expected = traffic("sm_90")
    differing = [
        f"{arch}: [tests.{header}"
        for arch in LIKE_SM_90
        for header, words in traffic(arch).items()
        if words != expected.get(header)
    ]
    if differing:
        sys.exit("\n".join(["These entries differ from those of sm_90:", *differing]))


if __name__ == "__main__":
    main()
