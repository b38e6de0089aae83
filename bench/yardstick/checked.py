#!/usr/bin/env python3
"""Measures the checker on the yardstick's kernels: its speed beside Oclgrind's, and its memory at full size.

Each figure comes from a fresh process, whose results are compared with the reference.
"""

import argparse
import ctypes
import json
import statistics
import subprocess
import sys
from pathlib import Path
from time import perf_counter

import numpy as np

import cl
from spec import Array, Local, Out
from worker import memory
from workloads import WORKLOADS

BY_NAME = {workload.__name__: workload for workload in WORKLOADS}


def raw(values: Array) -> ctypes.Array[ctypes.c_char]:
    return (ctypes.c_char * values.nbytes).from_buffer(values.data)


def measure(name: str, scale: float, launches: int) -> dict[str, float]:
    """Times the first launch, which generates code, and the fastest. Memory counts the buffers themselves."""
    case = BY_NAME[name](np.random.default_rng(1), scale)
    device = cl.Device("cpu")
    kernel = device.kernel((Path(__file__).parent / "kernels" / f"{name}.cl").read_text(), name)
    args: list[cl.Argument] = []
    outputs: list[tuple[Out, cl.Handle]] = []
    size = 0
    for arg in case.args:
        if isinstance(arg, Local):
            args.append(arg.nbytes)
        elif isinstance(arg, np.generic):
            args.append(arg.tobytes())
        elif isinstance(arg, Out | np.ndarray):
            buffer = device.buffer(arg.nbytes)
            initial = arg.initial if isinstance(arg, Out) else arg
            device.write(buffer, raw(np.zeros(arg.nbytes, np.uint8) if initial is None else initial.copy()))
            args.append(buffer)
            size += arg.nbytes
            if isinstance(arg, Out):
                outputs.append((arg, buffer))
    enqueue = device.bind(kernel, args, case.global_size, case.group)

    def launch() -> float:
        begin = perf_counter()
        enqueue()
        device.finish()
        return perf_counter() - begin

    first = launch()
    for out, buffer in outputs:
        got = np.empty(out.nbytes, np.uint8)
        device.read(buffer, raw(got))
        if problem := out.mismatch(got):
            sys.exit(f"{name}: {problem}")
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts anew
    before, _ = memory()
    best = min([first] + [launch() for _ in range(launches - 1)])
    return {"first": first, "best": best, "buffers": size, "memory": size + memory()[1] - before}


def run(tool: list[str], name: str, scale: float, launches: int) -> dict[str, float]:
    command = [*tool, sys.executable, __file__, "--measure", name, str(scale), str(launches)]
    figures: dict[str, float] = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trefoil", default="trefoil", help="the command")
    parser.add_argument("--oclgrind", default="/usr/lib/oclgrind/liboclgrind-rt-icd.so", help="its ICD")
    parser.add_argument("--seconds", type=float, default=1, help="a kernel grows until Oclgrind takes this long")
    parser.add_argument("--only", default=",".join(BY_NAME))
    parser.add_argument("--measure", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(json.dumps(measure(options.measure[0], float(options.measure[1]), int(options.measure[2]))))
        return
    checker = [options.trefoil, "check", "--"]
    # This is `oclgrind --data-races` for a program that opens the loader itself.
    oclgrind = ["env", "OCLGRIND_DATA_RACES=1", f"OCL_ICD_VENDORS={options.oclgrind}"]
    print("kernel          scale  oclgrind s  checked ms   ratio  first ms   ratio | full size ms  memory/buffers")
    ratios: list[tuple[float, float]] = []
    for name in options.only.split(","):
        scale = 1 / 256
        while (slow := run(oclgrind, name, scale, 1)["first"]) < options.seconds and scale < 1:
            scale = min(1, scale * min(8, 1.5 * options.seconds / slow))
        small, full = run(checker, name, scale, 4), run(checker, name, 1, 2)
        ratios.append((slow / small["best"], slow / small["first"]))
        print(
            f"{name:14} {scale:6.3f} {slow:11.2f} {small['best'] * 1e3:11.2f} {ratios[-1][0]:7.0f}"
            f" {small['first'] * 1e3:9.1f} {ratios[-1][1]:7.0f} | {full['best'] * 1e3:12.1f}"
            f" {full['memory'] / full['buffers']:15.1f}",
            flush=True,
        )
    later, first = (statistics.geometric_mean(column) for column in zip(*ratios, strict=True))
    print(f"geometric mean: {later:.0f} times as fast; {first:.0f} with the first launch's code generation")


if __name__ == "__main__":
    main()
