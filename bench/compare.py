"""Runs neap and its peers on the same workloads, and holds the ratios against targets.tsv.

Usage: compare.py cuda|cpu [WORKLOAD...]
NEAP names the command (default `neap`). Prints a Markdown table, and exits 1 if a target is missed
or could not be measured.
"""

import math
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
# These pin OpenBLAS to a slower kernel, which would flatter whichever side leans on it less.
PINS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
ROW = "| {:18} | {:11} | {:>9} | {:20} | {:>9} | {:>7} | {:>6} | {:6} |"

Timings = dict[tuple[str, str], float]


class Target(NamedTuple):
    device: str
    workload: str
    way: str
    peer: str
    ratio: str


def read_targets(device: str, chosen: list[str]) -> list[Target]:
    lines = (HERE / "targets.tsv").read_text().splitlines()
    targets = [Target(*line.split("\t")) for line in lines if line.startswith(f"{device}\t")]
    if unknown := set(chosen) - {target.workload for target in targets}:
        sys.exit(f"no {device} target for {' '.join(sorted(unknown))}")
    return [target for target in targets if not chosen or target.workload in chosen]


def timings(*command: str | Path) -> Timings:
    unpinned = {name: value for name, value in os.environ.items() if name not in PINS}
    run = subprocess.run(command, env=unpinned, stdout=subprocess.PIPE, text=True, check=False)
    rows = (line.split("\t") for line in run.stdout.splitlines() if line.count("\t") == 2)
    return {(workload, way): float(seconds) for workload, way, seconds in rows}


def measure(device: str, targets: list[Target]) -> Timings:
    neap = os.environ.get("NEAP", "neap")
    peers: dict[str, set[str]] = {}
    for target in targets:
        peers.setdefault(target.workload, set()).add(target.peer)
    wanted = (f"{workload}={','.join(names)}" for workload, names in peers.items())
    seconds = timings(sys.executable, HERE / "peers.py", device, *wanted)
    for workload in peers:  # a process each, so that one failure hides no other row
        seconds |= timings(neap, "--device", device, HERE / "workloads.lua", workload)
    return seconds


def report(target: Target, seconds: Timings) -> bool:
    _, workload, way, peer, wanted = target
    ours, theirs = (1e3 * seconds.get((workload, name), math.nan) for name in (way, peer))
    ratio = theirs / ours
    met = ratio >= float(wanted)
    cells = workload, way, f"{ours:.3f}", peer, f"{theirs:.3f}", f"{ratio:.2f}", wanted
    print(ROW.format(*cells, "met" if met else "MISSED"))
    return met


def main(device: str, chosen: list[str]) -> int:
    targets = read_targets(device, chosen)
    seconds = measure(device, targets)
    print(ROW.format("Workload", "Way", "ms", "Peer", "ms", "Ratio", "Target", "Result"))
    print(ROW.format("---", "---", "--:", "---", "--:", "--:", "--:", "---"))
    met = sum(report(target, seconds) for target in targets)
    print(f"\n{met} of {len(targets)} targets met")
    return int(met < len(targets))


if __name__ == "__main__":
    if sys.argv[1:2] not in (["cuda"], ["cpu"]):
        sys.exit(__doc__)
    sys.exit(main(sys.argv[1], sys.argv[2:]))
