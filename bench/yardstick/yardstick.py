#!/usr/bin/env python3
"""Measures an OpenCL platform beside its peers through the ICD loader. See README.md."""

import sys

sys.dont_write_bytecode = True

import argparse
import json
import math
import runpy
import secrets
import signal
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from harness import Platform, Staged, Trial, shared_memory
from report import Report, Samples
from spec import Workload

HERE = Path(__file__).resolve().parent
ROUNDS = {"run": 11, "build": 3, "startup": 5, "launch": 11}
QUICK_ROUNDS = {"run": 3, "build": 1, "startup": 1, "launch": 3}
BATCH_SECONDS = 0.02  # shorter kernels are enqueued several times per clFinish
REWARM_SECONDS = 0.1  # shorter kernels get one untimed launch at the start of each turn
MAX_SCALE = 128  # the kernels index with int


def measure_workload(
    trial: Trial, workload: Workload, options: argparse.Namespace, shared_fd: int
) -> dict[str, Samples]:
    name, rounds = workload.__name__, options.rounds
    source = (options.suite / "kernels" / f"{name}.cl").read_text()
    rng = np.random.default_rng([options.seed, *name.encode()])
    figures: dict[str, Samples] = {figure: {} for figure in ("run", "build") if figure in rounds}

    tiny = Staged(workload(rng, 0), shared_fd)
    trial.each(tiny.load)
    builds = trial.each(lambda p: tiny.checked(p, "build", source, name, tiny.case.options), rounds.get("build", 1))
    if "build" in rounds:
        figures["build"] = builds

    if "run" in rounds and trial.alive:
        full = Staged(workload(rng, options.scale), shared_fd)
        trial.each(full.load)
        trial.each(lambda p: full.checked(p, "execute"))
        warm_up = trial.each(lambda p: p.call("run", 1, False))

        def timed(platform: Platform) -> float:
            (seconds,) = warm_up[platform.name]
            return float(platform.call("run", math.ceil(BATCH_SECONDS / seconds), seconds < REWARM_SECONDS))

        figures["run"] = trial.each(timed, rounds["run"])
        trial.each(lambda p: full.checked(p, "execute"))  # a platform may have recompiled a hot kernel
    trial.each(lambda p: p.call("unload"))
    return figures


def measure(platforms: list[Platform], options: argparse.Namespace, shared_fd: int, report: Report) -> None:
    first = Trial(platforms)
    first.each(Platform.start)  # untimed: it brings the libraries into the page cache
    report.add_failures("start", first)
    for platform in platforms:
        print(f"{platform.name}: {', '.join(platform.description.values()) or 'did not start'}")
    if report.subject in first.failures:
        return

    def new_trial() -> Trial:
        trial = Trial(first.alive)
        trial.failures.update(first.failures)
        return trial

    if per_workload := [figure for figure in ("run", "build") if figure in options.rounds]:
        report.heading("workload", [f"{figure} (ms)" for figure in per_workload])
        for workload in options.workloads:
            trial = new_trial()
            report.add_row(workload.__name__, trial, measure_workload(trial, workload, options, shared_fd))
            report.add_failures(workload.__name__, trial)

    overheads: list[tuple[str, Callable[[Platform], dict[str, float]], list[str]]] = [
        ("launch", lambda p: p.call("latency"), ["round_trip", "queued"]),
        ("startup", Platform.start, ["first_result", "rss_growth"]),
    ]
    for figure, step, rows in overheads:
        if figure in options.rounds:
            trial = new_trial()
            values = trial.each(step, options.rounds[figure])
            report.heading(figure, [""])
            for row in rows:
                samples = {name: [turn[row] for turn in turns] for name, turns in values.items()}
                report.add_row(row, trial, {figure: samples})
            report.add_failures(figure, trial)


def platform_option(text: str) -> tuple[str, str]:
    """NAME=PATH as the name and the library that an .icd file should name."""
    name, _, where = text.partition("=")
    if not name or not where:
        raise argparse.ArgumentTypeError(f"{text}: expected NAME=PATH")
    path = Path(where).expanduser()
    if path.is_dir():
        icds = list(path.glob("*.icd"))
        if len(icds) != 1:
            raise argparse.ArgumentTypeError(f"{where} holds {len(icds)} .icd files, expected one")
        path = icds[0]
    if path.is_file():
        return name, path.read_text().strip() if path.suffix == ".icd" else str(path.absolute())
    if "/" not in where and ".so" in where:
        return name, where  # left to the dynamic linker's search
    raise argparse.ArgumentTypeError(f"{where}: no such file")


def add_platform_option(parser: argparse.ArgumentParser, meaning: str) -> None:
    parser.add_argument("--platform", type=platform_option, action="extend", nargs="+", required=True,
                        metavar="NAME=PATH", help=f"an .icd file, a folder holding one, or a library; {meaning}")


def parse_options(suite_folder: Path) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add_platform_option(parser, "the first is the subject, the rest peers")
    add("--device", choices=["cpu", "gpu"], default="cpu")
    add("--suite", type=Path, default=suite_folder, metavar="DIR",
        help="a folder with workloads.py and kernels/")
    add("--only", metavar="A,B", help="run just these workloads")
    add("--what", default=",".join(ROUNDS), help="figures to measure (default: %(default)s)")
    add("--scale", type=float, default=1.0, metavar="N", help="multiplies the number of work-items")
    add("--quick", action="store_true", help="fewer rounds; the same sizes and checks")
    add("--json", type=Path, metavar="FILE", help="write all figures, samples and failures here")
    add("--seed", type=int, default=secrets.randbits(32), help="repeat the inputs of an earlier run")
    add("--timeout", type=float, default=60.0, metavar="SECONDS", help="per step (default: %(default)g)")
    options = parser.parse_args()

    def choose(wanted: str, known: list[str]) -> list[str]:
        if unknown := set(wanted.split(",")) - set(known):
            parser.error(f"unknown: {', '.join(sorted(unknown))}; choose from {', '.join(known)}")
        return [name for name in known if name in wanted.split(",")]

    if len(dict(options.platform)) < len(options.platform):
        parser.error("platform names must differ")
    if not 0 < options.scale <= MAX_SCALE:
        parser.error(f"--scale must be above 0 and at most {MAX_SCALE}")
    if not 0 < options.timeout < math.inf or options.seed < 0:
        parser.error("--timeout must be positive and --seed not negative")
    if not (options.suite / "workloads.py").is_file():
        parser.error(f"{options.suite} has no workloads.py")
    if options.json and not options.json.parent.is_dir():
        parser.error(f"{options.json.parent}: no such folder")
    suite = {w.__name__: w for w in runpy.run_path(str(options.suite / "workloads.py"))["WORKLOADS"]}
    options.workloads = [suite[name] for name in choose(options.only or ",".join(suite), list(suite))]
    rounds = QUICK_ROUNDS if options.quick else ROUNDS
    options.rounds = {figure: rounds[figure] for figure in choose(options.what, list(rounds))}
    return options


def main(suite_folder: Path = HERE) -> int:
    """The whole command. Another suite's script may call it with its own folder."""
    options = parse_options(suite_folder)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    begin, shared_fd = time.monotonic(), shared_memory()
    platforms = [
        Platform(name, library, options.device, options.timeout, shared_fd) for name, library in options.platform
    ]
    report = Report([platform.name for platform in platforms])
    print(f"seed {options.seed}, scale {options.scale:g}, ratio = best peer / {report.subject}")
    try:
        measure(platforms, options, shared_fd, report)
    finally:
        for platform in platforms:
            platform.stop()
    report.print_summary()
    if options.json:
        document = {
            "settings": {key: vars(options)[key] for key in ("device", "scale", "seed", "quick", "rounds")},
            "seconds": time.monotonic() - begin,
            "subject": report.subject,
            "ok": not report.subject_failures(),
            "platforms": {platform.name: platform.description for platform in platforms},
            "figures": report.figures,
            "failures": report.failures,
            "summary": report.summary(),
        }
        options.json.write_text(json.dumps(document, indent=1) + "\n")
    return 1 if report.subject_failures() else 0


if __name__ == "__main__":
    sys.exit(main())
