"""Writes random programs, and checks each way of running them against NumPy.

A program that fails is shrunk and printed. Saved in found/, it is a test.
"""

import argparse
import contextlib
import multiprocessing
import os
import select
import subprocess
import sys
import time
from pathlib import Path

from shrink import shrink
from statements import program
from tree import REFUSALS

# A way is a device with any of these, such as cuda+eager.
SWITCHES = ["fuse", "prune", "roll", "coalesce", "pool", "avx2"]
VARIANTS = ["eager", "one-thread", "collecting", *(f"no-{name}" for name in SWITCHES)]
CPU_WAYS = ["cpu", *(f"cpu+{variant}" for variant in VARIANTS)]

SMALL = [1, 2, 3, 4, 5, 7, 8, 9, 12, 16, 17, 33]
MEDIUM = [64, 65, 100, 130, 257]
WIDE = [1025, 2500, 4099]  # for several rounds of a block, and in matrices for several blocks
LARGE = [24001, 65536, 150001]  # for several threads and blocks, and collections before a flush


class Runner:
    """A neap that stays for many programs, so that they meet each other's plans and memory."""

    def __init__(self, neap, way, patience):
        device, *variants = way.split("+")
        if not set(variants) <= set(VARIANTS):
            raise ValueError(f"there is no way {way}")
        self.way, self.patience, self.process = way, patience, None
        self.command = [neap, "--device", device, *["--eager"] * ("eager" in variants)]
        self.command += ["--threads", "1" if "one-thread" in variants else "3"]
        self.command += [str(Path(__file__).with_name("run.lua"))]
        self.command += ["collecting"] * ("collecting" in variants)
        disabled = ",".join(v.removeprefix("no-") for v in variants if v.startswith("no-"))
        self.environment = os.environ | {"NEAP_DISABLE": disabled}

    def send(self, source):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = self.process or subprocess.Popen(self.command, env=self.environment, **pipes)
        with contextlib.suppress(BrokenPipeError):
            print(len(source), source, sep="\n", file=self.process.stdin, flush=True)

    def receive(self):
        answered = select.select([self.process.stdout], [], [], self.patience)[0]
        line = self.process.stdout.readline() if answered else ""
        if line:
            return line.rstrip("\n").split("\t") if line != "\n" else []
        self.process.kill()
        status, self.process = self.process.wait(), None
        return [f"error: neap ended with status {status}" if answered else "error: neap hangs"]

    def close(self):
        """Returns whether it ended well, which under a sanitizer means that nothing leaked."""
        return not self.process or (self.process.communicate() and self.process.returncode == 0)


def compare(source, expected, runners):
    """The first runner that goes wrong, with what it should have seen and what it saw; or None."""
    for runner in runners:
        runner.send(source)
    answers = [runner.receive() for runner in runners]
    if len(answers[0]) == len(expected):
        expected = [known or first for known, first in zip(expected, answers[0], strict=True)]
    wrong = ((r, expected, seen) for r, seen in zip(runners, answers, strict=True))
    return next((found for found in wrong if found[1] != found[2]), None)


def symptom(failure):
    return failure and [line.split(": ", 2)[-1][:20] for line in failure[2] if "error" in line]


def report(original, failure, runners, shrinks):
    pair = list(dict.fromkeys([runners[0], failure[0]]))

    def run(candidate):
        return compare(candidate.lua(), candidate.expected(), pair)

    def fails(candidate):
        try:
            return symptom(run(candidate)) == symptom(failure)
        except REFUSALS:
            return False

    small = shrink(original, fails) if shrinks else original
    again = run(small)
    runner, expected, seen = again or failure
    source = (small if again else original).lua()
    wrong = [line for k, line in enumerate(seen) if [line] != expected[k : k + 1]]
    answers = "".join(f'  "{line}",\n' for line in expected)
    heading = f"-- Seed {original.seed}, on {runner.way}, saw {'; '.join(wrong[:3])}"
    return f"{heading}\n{source}return {{\n{answers}}}\n"


def extents(seed, options):
    for every, sizes in (options.large, LARGE), (options.wide, WIDE), (10, MEDIUM):
        if every and seed % every == 0:
            return sizes
    return SMALL


def check_share(options, seeds):
    runners = [Runner(options.neap, way, options.patience) for way in options.ways]
    checked = failed = 0
    deadline = time.monotonic() + options.seconds
    for seed in seeds:
        candidate, expected = program(seed, extents(seed, options), options.length)
        failure = compare(candidate.lua(), expected, runners)
        checked += 1
        if failure:
            failed += 1
            print(report(candidate, failure, runners, not options.no_shrink), flush=True)
        if failed >= options.failures or time.monotonic() > deadline:
            break
    return checked, failed + sum(not runner.close() for runner in runners)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("neap", help="the command")
    parser.add_argument("ways", nargs="*", default=CPU_WAYS, help=f"cpu or cuda, +{VARIANTS}")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--length", type=int, default=8, help="the most statements in a program")
    parser.add_argument("--large", type=int, default=200, help="one program in this many is large")
    parser.add_argument("--wide", type=int, default=23, help="and one in this many is wide")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--failures", type=int, default=1, help="after which a job stops")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="likewise")
    parser.add_argument("--patience", type=float, default=300, help="seconds for a program")
    parser.add_argument("--no-shrink", action="store_true")
    options = parser.parse_intermixed_args()
    seeds = range(options.first, options.first + options.count)
    size = -(-options.count // options.jobs)
    shares = [(options, seeds[start : start + size]) for start in range(0, options.count, size)]
    with multiprocessing.Pool(options.jobs) as pool:
        checked, failed = map(sum, zip(*pool.starmap(check_share, shares), strict=True))
    print(f"{checked} programs in {len(options.ways)} ways: {failed} failed")
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
