#!/usr/bin/env python3
"""Gives each yardstick kernel's floor on this machine, and how far a run was from it. See README.md."""

import sys

sys.dont_write_bytecode = True

import argparse
import json
import math
import statistics
from collections.abc import Callable
from pathlib import Path

import numpy as np

import workloads
from harness import Platform, Trial, shared_memory
from report import digits
from spec import Array, Case, Out, Rng, Workload, bits, sized
from yardstick import HERE, ROUNDS, add_platform_option, measure_workload

MIB = 1 << 20
PEAK_LANES, PEAK_ROUNDS, PEAK_CHAINS = 1 << 15, 1000, 12


def array(case: Case, index: int) -> Array:
    arg = case.args[index]
    found = arg.want if isinstance(arg, Out) else arg
    assert isinstance(found, np.ndarray)
    return found


def items(case: Case) -> int:
    return math.prod(case.items)


# The arithmetic that each kernel must do on its data, in operations on 32-bit lanes; one on 64 bits counts
# twice. A fused multiply-add, a rotation or any logic of three inputs is one. Addresses, loop control and
# moving data are free.
OPERATIONS: dict[str, tuple[str, Callable[[Case], float]]] = {
    "saxpy": ("float", items),
    "sgemm_naive": ("float", lambda c: c.items[0] ** 3),
    "sgemm_tiled": ("float", lambda c: c.items[0] ** 3),
    "reduce": ("float", lambda c: array(c, 1).size),
    "scan": ("integer", lambda c: 8 * items(c)),  # a step for each doubling up to 256
    "histogram": ("integer", lambda c: array(c, 1).size),
    "transpose": ("float", lambda c: 0),
    "convolve": ("float", lambda c: 25 * items(c)),
    "black_scholes": ("float", lambda c: (3 * 10 + 15 + 5 * 4 + 30) * items(c)),  # exp, log, / and sqrt, the rest
    "mandelbrot": ("float", lambda c: 6 * float(array(c, 0).mean()) * items(c)),
    "nbody": ("float", lambda c: 13 * items(c) ** 2),
    "spmv": ("float", lambda c: array(c, 3).size),
    "sha256": ("integer", lambda c: (48 * 11 + 64 * 17 + 8) * items(c)),  # schedule, rounds, sums
    "keccak": ("integer", lambda c: 2 * 24 * (15 + 25 + 24 + 25 + 1) * items(c)),  # parity, theta, rho, chi, iota
    "ycbcr_to_rgb": ("float", lambda c: 20 * items(c)),
    "stencil3d": ("float", lambda c: 2 * 7 * items(c)),
}


def memory(case: Case) -> tuple[int, int]:
    """The bytes in a case's buffers, and those moved if each is read or written once, or both if in place."""
    held = sum(arg.nbytes for arg in case.args if isinstance(arg, np.ndarray | Out))
    return held, held + sum(arg.nbytes for arg in case.args if isinstance(arg, Out) and arg.initial is not None)


def read_stream(rng: Rng, mebibytes: float) -> Case:
    data = bits(rng, (sized(256, mebibytes, multiple=16), 1024), np.uint32)
    return Case([Out(np.uint32, (len(data),), data.sum(axis=1, dtype=np.uint32)), data], (len(data),), (16,))


def update_stream(rng: Rng, mebibytes: float) -> Case:
    data = bits(rng, (sized(MIB // 4, mebibytes, multiple=1024),), np.uint32)
    return Case([Out(np.uint32, data.shape, data + np.uint32(1), initial=data)], data.shape, (1024,))


def peak_probe(kind: str, lanes: int) -> Workload:
    def peak_case(a: Array, want: Array, element: str) -> Case:
        vector = f"{element}{lanes if lanes > 1 else ''}"
        out = Out(a.dtype, a.shape, want)
        return Case([out, a, np.int32(PEAK_ROUNDS)], (len(a) // lanes,), (16,), f"-D T={vector}")

    def float_peak(rng: Rng, scale: float) -> Case:
        a = np.ones(sized(PEAK_LANES, scale, multiple=256), np.float32)
        return peak_case(a, a * sum(1 + k + PEAK_ROUNDS for k in range(PEAK_CHAINS)), "float")

    def integer_peak(rng: Rng, scale: float) -> Case:
        a = bits(rng, (256,), np.uint32)
        x = a + np.arange(PEAK_CHAINS // 2, dtype=np.uint32)[:, None]
        y = np.tile(a, (len(x), 1))
        for _ in range(PEAK_ROUNDS):
            x += y
            y ^= x
        copies = sized(PEAK_LANES, scale, multiple=256) // 256
        return peak_case(np.tile(a, copies), np.tile(y.sum(axis=0, dtype=np.uint32), copies), "uint")

    return float_peak if kind == "float" else integer_peak


class Machine:
    """What the machine can do: the best that any platform reaches with any probe."""

    def __init__(self, platforms: list[Platform], shared_fd: int) -> None:
        self.platforms, self.shared_fd = platforms, shared_fd

    def seconds(self, probe: Workload, scale: float) -> float:
        options = argparse.Namespace(suite=HERE / "probes", seed=0, scale=scale, rounds={"run": ROUNDS["run"]})
        trial = Trial(self.platforms)
        samples = measure_workload(trial, probe, options, self.shared_fd)["run"]
        for name, failure in trial.failures.items():
            print(f"{failure.kind} {name} {probe.__name__}: {failure}", file=sys.stderr)
        if not trial.alive:
            sys.exit(f"no platform ran {probe.__name__}")
        return min(statistics.median(samples[platform.name]) for platform in trial.alive)

    def bandwidth(self, held: int) -> float:
        """Bytes a second over so much memory, which caches may hold in part."""
        return held / min(self.seconds(read_stream, held / MIB), self.seconds(update_stream, held / MIB) / 2)

    def peak(self, kind: str, scale: int) -> float:
        fastest = min(self.seconds(peak_probe(kind, lanes), scale) for lanes in (1, 8, 16))
        return scale * PEAK_LANES * PEAK_ROUNDS * PEAK_CHAINS / fastest


def print_floors(machine: Machine, run: Path) -> None:
    document = json.loads(run.read_text())
    settings, subject = document["settings"], document["subject"]
    peaks = {kind: machine.peak(kind, math.ceil(settings["scale"])) for kind in ("float", "integer")}
    print("Peak operations a second: " + ", ".join(f"{kind} {digits(rate / 1e9)} G" for kind, rate in peaks.items()))
    print(f"\n| Kernel | MB | GB/s | Million operations | Floor (ms) | Set by | {subject} (ms) | Over the floor |")
    print("| --- | --: | --: | --: | --: | --- | --: | --: |")
    for workload in workloads.WORKLOADS:
        name = workload.__name__
        if not (cell := document["figures"]["run"].get(name, {}).get(subject)):
            continue
        case = workload(np.random.default_rng([settings["seed"], *name.encode()]), settings["scale"])
        (held, moved), (kind, count) = memory(case), OPERATIONS[name]
        bandwidth, operations = machine.bandwidth(max(held, MIB)), count(case)
        floor, cause = max((moved / bandwidth, "memory"), (operations / peaks[kind], kind))
        before = map(digits, (moved / 1e6, bandwidth / 1e9, operations / 1e6, floor * 1e3))
        after = map(digits, (cell["median"] * 1e3, cell["median"] / floor))
        print(f"| {' | '.join([name, *before, cause, *after])} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="what yardstick.py --json wrote on this machine")
    add_platform_option(parser, "the platforms that measure the machine")
    options, shared_fd = parser.parse_args(), shared_memory()
    try:
        document = json.loads(options.run.read_text())
        device, _ = document["settings"]["device"], document["figures"]["run"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"{options.run} holds no run times: {error!r}")
    platforms = [Platform(name, library, device, 60, shared_fd) for name, library in options.platform]
    try:
        print_floors(Machine(platforms, shared_fd), options.run)
    finally:
        for platform in platforms:
            platform.stop()


if __name__ == "__main__":
    main()
