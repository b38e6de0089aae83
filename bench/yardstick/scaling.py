#!/usr/bin/env python3
"""Measures how compute-bound kernels scale from one physical core to all. See README.md."""

import sys

sys.dont_write_bytecode = True

import argparse
import os
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import workloads
from harness import Platform, Trial, shared_memory
from report import digits
from spec import Case, Out, Rng, Workload, bits, sized
from yardstick import HERE, ROUNDS, add_platform_option, measure_workload

CHAIN_ROUNDS = 1000


def chain(rng: Rng, scale: float) -> Case:
    start = bits(rng, (64,), np.uint32)
    x = start
    for _ in range(CHAIN_ROUNDS):
        x = x * (x | np.uint32(5)) + np.uint32(7)
    copies = sized(1024, scale)
    out = Out(np.uint32, (64 * copies,), np.tile(x, copies))
    return Case([out, np.tile(start, copies), np.int32(CHAIN_ROUNDS)], out.shape, (64,))


# Each with the scale that gives about the same work as the others, from that of the whole run.
COMPUTE_BOUND: list[tuple[Workload, float]] = [
    (chain, 1),
    (workloads.sgemm_tiled, 2 / 3),
    (workloads.mandelbrot, 1),
    (workloads.nbody, 1 / 2),
    (workloads.sha256, 1),
    (workloads.keccak, 1),
]
THREAD_VARIABLES = ["TREFOIL_THREADS", "POCL_CPU_MAX_CU_COUNT", "POCL_MAX_PTHREAD_COUNT", "DPCPP_CPU_NUM_CUS"]


def physical_cores() -> list[int]:
    """One processor of each core that this process may use."""
    cores: dict[str, int] = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text() if siblings.exists() else str(cpu), cpu)
    return list(cores.values())


class Confined(Platform):
    """A platform that has one thread on each of some processors."""

    def __init__(self, name: str, library: str, cpus: list[int], shared_fd: int) -> None:
        super().__init__(f"{name}/{len(cpus)}", library, "cpu", 120, shared_fd)
        self.cpus = cpus

    def start(self) -> dict[str, float]:
        allowed = os.sched_getaffinity(0)
        os.sched_setaffinity(0, self.cpus)  # the child inherits it
        try:
            with mock.patch.dict(os.environ, dict.fromkeys(THREAD_VARIABLES, str(len(self.cpus)))):
                return super().start()
        finally:
            os.sched_setaffinity(0, allowed)


class Copies(Confined):
    """A one-thread process on each processor, all running at once: what the machine gives when nothing is shared."""

    def __init__(self, name: str, library: str, cpus: list[int], shared_fd: int) -> None:
        super().__init__(f"{name} copies", library, cpus, shared_fd)
        self.copies = [Confined(name, library, [cpu], shared_fd) for cpu in cpus]

    def call(self, command: str, *args: Any) -> Any:
        if command != "run":
            answers = [copy.call(command, *args) for copy in self.copies]
            return answers[0]
        with ThreadPoolExecutor(len(self.copies)) as threads:
            seconds = threads.map(lambda copy: copy.call(command, 2, True), self.copies)
        return 1 / sum(1 / each for each in seconds)

    def stop(self) -> None:
        for copy in self.copies:
            copy.stop()


def measure(name: str, platforms: list[Confined], scale: float, shared_fd: int) -> bool:
    """Prints one platform's table, and reports whether all its results were right."""
    counts = [len(platform.cpus) for platform in platforms]
    headings = [f"{count} threads" for count in counts[1:-1]] + [f"{counts[-1]} processes"]
    print(f"\n| {name} | 1 thread (ms) | {' | '.join(headings)} |")
    print("| --- |" + " --: |" * len(counts))
    right = True
    for workload, power in COMPUTE_BOUND:
        suite = HERE / "probes" if workload is chain else HERE
        options = argparse.Namespace(suite=suite, seed=0, scale=scale**power, rounds={"run": ROUNDS["run"]})
        trial = Trial(list(platforms))
        samples = measure_workload(trial, workload, options, shared_fd).get("run", {})
        for who, failure in trial.failures.items():
            print(f"{failure.kind} {who} {workload.__name__}: {failure}", file=sys.stderr)
            right = False
        if not trial.failures:
            times = [statistics.median(samples[platform.name]) for platform in platforms]
            shares = [f"{times[0] / time / count:.2f}" for time, count in zip(times[1:], counts[1:], strict=True)]
            print(f"| {' | '.join([workload.__name__, digits(times[0] * 1e3), *shares])} |", flush=True)
    return right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add_platform_option(parser, "the platforms to measure, one after the other")
    parser.add_argument("--scale", type=float, metavar="N", help="multiplies the work (default: half the cores)")
    options, shared_fd, cores = parser.parse_args(), shared_memory(), physical_cores()
    if options.scale is not None and not options.scale > 0:
        parser.error("--scale must be above 0")
    counts = [1 << i for i in range((len(cores) - 1).bit_length())] + [len(cores)]
    print(f"{len(cores)} physical cores of {len(os.sched_getaffinity(0))} processors; 1.00 is linear scaling")
    right = True
    for name, library in options.platform:
        platforms = [Confined(name, library, cores[:count], shared_fd) for count in counts]
        platforms.append(Copies(name, library, cores, shared_fd))
        try:
            right &= measure(name, platforms, options.scale or len(cores) / 2, shared_fd)
        finally:
            for platform in platforms:
                platform.stop()
    return 0 if right else 1


if __name__ == "__main__":
    sys.exit(main())
