"""Compiles the kernels that nvrtc.c has postponed, with the oldest NVRTC. Prints TAP.

Usage: check_postponed.py JOBS KERNEL...    in the root of the sources

NVRTC 12.0 takes longer to read its own header than to compile a typical kernel. So kernels with the
same options and includes are compiled many at a time, each in a namespace of its own.
"""

import ctypes
import os
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BATCH_SIZE = 32


def compile_here(source):
    """The first line is a comment that lists the options. Returns NVRTC's status."""
    nvrtc, program = ctypes.CDLL(os.environ["NEAP_TEST_OLDEST_NVRTC"]), ctypes.c_void_p()
    if status := nvrtc.nvrtcCreateProgram(
        ctypes.byref(program), source, b"kernel.cu", 0, None, None
    ):
        return status
    options = [*source.splitlines()[0].split()[1:], b"-I."]
    status = nvrtc.nvrtcCompileProgram(
        program, len(options), (ctypes.c_char_p * len(options))(*options)
    )
    size = ctypes.c_size_t()
    nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetProgramLog(program, log)
    print(log.value.decode())
    return status


def complaint(source):
    """NVRTC may end its process, so it gets one of its own."""
    run = subprocess.run([sys.executable, __file__], input=source, text=True, capture_output=True)
    return run.returncode and f"{source}{run.stdout}{run.stderr}NVRTC ended with {run.returncode}"


def head(source):
    return "".join(
        line for line in source.splitlines(True) if line.startswith(("// -", "#include"))
    )


def check(batch):
    """The complaints about a batch, which are sought kernel by kernel if the whole has any."""
    bodies = (source.removeprefix(head(source)).replace('extern "C" ', "") for source in batch)
    whole = "".join(f"namespace kernel{i} {{\n{body}}}\n" for i, body in enumerate(bodies))
    return list(filter(None, map(complaint, batch))) if complaint(head(batch[0]) + whole) else []


def main(jobs, *paths):
    groups = defaultdict(list)
    for source in sorted(Path(path).read_text() for path in paths):
        groups[head(source)].append(source)
    batches = [
        group[i : i + BATCH_SIZE]
        for group in groups.values()
        for i in range(0, len(group), BATCH_SIZE)
    ]
    with ThreadPoolExecutor(int(jobs)) as pool:
        for number, complaints in enumerate(pool.map(check, batches), 1):
            print(f"{'not ok' if complaints else 'ok'} {number} - batch", *complaints, sep="\n")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else compile_here(sys.stdin.buffer.read()))
