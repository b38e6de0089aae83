"""Inputs, launch shapes and references of kernels that a compiler for wide vectors finds hard. See README.md."""

from base64 import b64encode

import numpy as np

from spec import Array, Case, Out, Rng, Workload, bits, sized, uniform, wide

f32, i32, u8, u32, u64 = np.float32, np.int32, np.uint8, np.uint32, np.uint64
RELAXED = "-cl-fast-relaxed-math"


def exactly(want: Array) -> Out:
    return Out(want.dtype, want.shape, want)


def jacobi_rows(rng: Rng, scale: float) -> Case:
    n = sized(1500, scale**0.5, least=20)
    grid, want = uniform(rng, (n, n)), np.zeros((n, n))
    want[1:-1, 1:-1] = (wide(grid[1:-1, :-2]) + grid[1:-1, 2:] + grid[:-2, 1:-1] + grid[2:, 1:-1]) / 4
    return Case([Out(f32, (n, n), want, atol=2e-7, initial=np.zeros((n, n), f32)), grid, i32(n)], (n, n), (16, 16))


def planar(rng: Rng, scale: float) -> Case:
    width, height = sized(1280, scale**0.5, least=16), sized(720, scale**0.5, least=4)
    pixels, mean = bits(rng, (height, width, 3), u8), uniform(rng, 3, 100, 150)
    want = np.ascontiguousarray((pixels.astype(f32) - mean).transpose(2, 0, 1))
    return Case([exactly(want), pixels, mean, i32(width), i32(height)], (3, width, height), None)


def dilate(rng: Rng, scale: float) -> Case:
    width, height = sized(3840, scale**0.5, multiple=256), sized(2160, scale**0.5, multiple=4)
    pixels = bits(rng, (height + 2, width + 2), u8)
    want = np.max([pixels[y : y + height, x : x + width] for y, x in np.ndindex(3, 3)], axis=0)
    return Case([exactly(want), pixels, i32(width)], (width // 16, height), (16, 4))


def fade(rng: Rng, scale: float) -> Case:
    n, steps = sized(1 << 20, scale, multiple=256), 40
    start, target = bits(rng, (n,), u8), bits(rng, (n,), u8)
    want = np.clip(target, start.astype(i32) - 3 * steps, start.astype(i32) + 3 * steps).astype(u8)
    return Case([exactly(want), start, target, i32(steps)], (n,), (256,))


def tone_curve(rng: Rng, scale: float) -> Case:
    pixels, curve = bits(rng, (sized(6 << 20, scale, multiple=256),), u8), bits(rng, (256,), u8)
    return Case([exactly(curve[pixels]), pixels, curve], pixels.shape, (256,))


def base64(rng: Rng, scale: float) -> Case:
    data = bits(rng, (sized(1 << 20, scale, multiple=256), 3), u8)
    return Case([exactly(np.frombuffer(b64encode(data.tobytes()), u8)), data], (len(data),), (256,))


def byte_shuffle(rng: Rng, scale: float) -> Case:
    shape = sized(1 << 17, scale, multiple=64), 16
    data, masks = bits(rng, shape, u8), bits(rng, shape, u8)
    return Case([exactly(np.take_along_axis(data, masks & 15, axis=1)), data, masks], shape[:1], (64,))


def trial_division(rng: Rng, scale: float) -> Case:
    numbers = 2 * rng.integers(50_000, 120_000, sized(1 << 15, scale, multiple=64), i32) + 1
    want = np.zeros_like(numbers)
    for divisor in range(491, 2, -2):
        want[(numbers % divisor == 0) & (divisor * divisor <= numbers)] = divisor
    return Case([exactly(want), numbers], numbers.shape, (64,))


def power_mod(rng: Rng, scale: float) -> Case:
    n = sized(1 << 14, scale, multiple=64)
    exponents, moduli = rng.integers(1, 1 << 32, n, u64), rng.integers(1 << 30, 1 << 32, n, u64)
    want = np.array([pow(7, int(e), int(m)) for e, m in zip(exponents, moduli, strict=True)], u64)
    return Case([exactly(want), exponents, moduli], (n,), (64,))


def relaxed_series(rng: Rng, scale: float) -> Case:
    x, terms = uniform(rng, sized(1 << 16, scale, multiple=256), 0.5, 2), 64
    want = np.sum([wide(x) / (wide(x) ** 2 + k) + (wide(x) + k) ** -0.5 for k in range(1, terms + 1)], axis=0)
    return Case([Out(f32, x.shape, want, rtol=4e-6), x, i32(terms)], x.shape, (256,), RELAXED)


def bytecode(rng: Rng, scale: float) -> Case:
    values, code = bits(rng, (sized(1 << 16, scale, multiple=64),), u32), bits(rng, (256,), u8) & 7
    a, b = values, np.ones_like(values)
    for op in code:
        one, turned = u32(1), b << u32(5) | b >> u32(27)
        results = (a + b, b), (a, a ^ b), (a * u32(3) + one, b), (a, turned), (np.maximum(a, b), b), (b, a)
        a, b = (*results, (a >> one, b), (a, b + one))[op]
    return Case([exactly(a + b), values, code, i32(len(code))], values.shape, (64,))


def chunk_square(rng: Rng, scale: float) -> Case:
    values = uniform(rng, (sized(4, scale), 500_003 if scale else 99))
    want = np.where(values > 0, values * values, f32(0))
    out = Out(f32, want.shape, want, initial=np.zeros_like(want))
    return Case([out, values, i32(values.shape[1])], (len(values),), (1,))


def chunk_dot(rng: Rng, scale: float) -> Case:
    shape = sized(8, scale), 250_003 if scale else 99
    x, y = uniform(rng, shape), uniform(rng, shape)
    out = Out(f32, shape[:1], (wide(x) * y).sum(axis=1), atol=1e-7 * shape[1])
    return Case([out, x, y, i32(shape[1])], shape[:1], (1,), RELAXED)


def run_lengths(rng: Rng, scale: float) -> Case:
    runs = bits(rng, (sized(1 << 13, scale, multiple=64), 16, 2), u8)
    lengths, want = (runs[..., 0] & 15).astype(int) + 1, np.zeros((len(runs), 256), u8)
    want[np.arange(256) < lengths.sum(axis=1)[:, None]] = np.repeat(runs[..., 1].ravel(), lengths.ravel())
    return Case([Out(u8, want.shape, want, initial=np.zeros_like(want)), runs], (len(runs),), (64,))


def parse_numbers(rng: Rng, scale: float) -> Case:
    text = rng.integers(ord(","), ord("9") + 1, (sized(1 << 12, scale, multiple=64), 128), u8)
    total, number = np.zeros(len(text), u32), np.zeros(len(text), u32)
    for column in text.T.astype(u32):
        is_digit = column >= ord("0")
        total += np.where(is_digit, u32(0), number)
        number = np.where(is_digit, number * u32(10) + column - u32(ord("0")), u32(0))
    return Case([exactly(total + number), text], (len(text),), (64,))


WORKLOADS: list[Workload] = [
    *(jacobi_rows, planar, dilate, fade, tone_curve, base64, byte_shuffle, trial_division, power_mod),
    *(relaxed_series, bytecode, chunk_square, chunk_dot, run_lengths, parse_numbers),
]
