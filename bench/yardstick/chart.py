#!/usr/bin/env python3
"""Draws a table of a yardstick run as an SVG chart, on standard output. See README.md."""

import argparse
import json
import math
from html import escape
from pathlib import Path
from typing import Any

COLOURS = ["#0b6e4f", "#e69f00", "#7f8fa6", "#cc79a7", "#56b4e9"]  # the subject's first
LEFT, PLOT, RIGHT, TOP = 120, 560, 50, 62
BAR, GAP = 9, 9


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'


def draw(names: list[str], rows: dict[str, Any], title: str) -> str:
    """Each bar goes from the best peer's speed, left for slower and right for faster, on a logarithmic axis."""
    speeds: dict[str, dict[str, float]] = {}
    for row, cells in rows.items():
        times = {name: cell["median"] for name, cell in cells.items() if cell}
        if peers := [time for name, time in times.items() if name != names[0]]:
            speeds[row] = {name: min(peers) / time for name, time in times.items()}
    powers = [math.log2(speed) for cells in speeds.values() for speed in cells.values()]
    if not powers:
        raise ValueError("no peer has a figure")
    low, high = math.floor(min(powers) - 0.3), math.ceil(max(powers) + 0.3)

    def x(power: float) -> float:
        return LEFT + PLOT * (power - low) / (high - low)

    pitch = BAR * len(names) + GAP
    width, bottom = LEFT + PLOT + RIGHT, TOP + pitch * len(speeds)
    parts = [box(0, 0, width, bottom + 24, "#fff"), text(10, 20, title, 'font-size="14" font-weight="bold"')]
    for i, name in enumerate(names):
        parts += [box(LEFT + 110 * i, 35, BAR, BAR, COLOURS[i % len(COLOURS)]), text(LEFT + 110 * i + 14, 44, name)]
    for power in range(low, high + 1):
        label = f"{2**power}" if power >= 0 else f"1/{2**-power}"
        parts.append(box(x(power) - 0.5, TOP - GAP, 1, bottom - TOP + GAP, "#ddd" if power else "#222"))
        parts.append(text(x(power), bottom + 14, label, 'text-anchor="middle"'))
    for r, (row, cells) in enumerate(speeds.items()):
        top = TOP + pitch * r
        parts.append(text(LEFT - 10, top + BAR * len(names) / 2 + 4, row, 'text-anchor="end"'))
        for i, name in enumerate(names):
            y = top + BAR * i
            if name not in cells:
                parts.append(text(x(0) + 4, y + BAR - 1, f"{name} failed", 'font-size="10"'))
                continue
            left, right = sorted((x(0), x(math.log2(cells[name]))))
            parts.append(box(left - 1.5, y, right - left + 3, BAR - 1, COLOURS[i % len(COLOURS)]))
            if i == 0:
                parts.append(text(right + 5, y + BAR - 1, f"{cells[name]:.{2 if cells[name] < 10 else 0}f}"))
    style = 'font-family="sans-serif" font-size="12" fill="#222" role="img"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 24}" {style}>'
    return "\n".join([opening, f"<title>{escape(title)}</title>", *parts, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="what yardstick.py --json wrote")
    parser.add_argument("--figure", choices=["run", "build"], default="run")
    options = parser.parse_args()
    title = f"{options.figure.capitalize()} speed, as a multiple of the best peer's on each kernel"
    try:
        document = json.loads(options.run.read_text())
        print(draw(list(document["platforms"]), document["figures"][options.figure], title))
    except (OSError, ValueError, KeyError, TypeError) as error:
        parser.error(f"cannot draw {options.run}: {error!r}")


if __name__ == "__main__":
    main()
