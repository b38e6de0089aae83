"""Inputs, launch shapes and references of kernels in the styles of applications. See README.md."""

import math
import zlib

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spec import Array, Case, Image, Local, Out, Rng, Workload, bits, sample, sized, uniform, wide

f16, f32, f64, i8, i16, i32, i64 = np.float16, np.float32, np.float64, np.int8, np.int16, np.int32, np.int64
u8, u16, u32, u64 = np.uint8, np.uint16, np.uint32, np.uint64
WORKLOADS: list[Workload] = []
CL3 = "-cl-std=CL3.0"


def workload(function: Workload) -> Workload:
    WORKLOADS.append(function)
    return function


def whole(dtype: type, want: Array, atol: float | Array = 0.0, rtol: float = 0.0) -> Out:
    """An output that is checked everywhere."""
    return Out(dtype, want.shape, want, atol=atol, rtol=rtol)


def plane(width: int, height: int, scale: float, multiple: int = 1) -> tuple[int, int]:
    return sized(width, scale**0.5, 16, multiple), sized(height, scale**0.5, 16, multiple)


def neighbourhood(pixels: Array, radius: int) -> list[Array]:
    """A picture moved by each displacement within a square, with its edges repeated."""
    height, width = pixels.shape[:2]
    padded = np.pad(pixels, [(radius, radius)] * 2 + [(0, 0)] * (pixels.ndim - 2), "edge")
    return [padded[y : y + height, x : x + width] for y, x in np.ndindex(2 * radius + 1, 2 * radius + 1)]


def complex_of(pairs: Array) -> Array:
    return wide(pairs).view(np.complex128)[..., 0]


@workload
def sharpen_rgba(rng: Rng, scale: float) -> Case:
    width, height = plane(1270, 720, scale)
    pixels = bits(rng, (height, width, 4), u8)
    want = np.clip((17 * pixels.astype(i16) - sum(neighbourhood(pixels.astype(i16), 1))) >> 3, 0, 255)
    return Case([whole(u8, want), pixels, i32(width), i32(height)], (width, height), (16, 16))


@workload
def median(rng: Rng, scale: float) -> Case:
    width, height = plane(1910, 1080, scale)
    pixels, rows = bits(rng, (height, width), u8), sample(rng, height, 128)
    want = pixels[rows]
    want[1:-1, 1:-1] = np.sort([moved[rows] for moved in neighbourhood(pixels, 1)], axis=0)[4, 1:-1, 1:-1]
    return Case([Out(u8, pixels.shape, want, rows), pixels, u32(width), u32(height)], (width, height), (32, 8))


@workload
def rgb_to_grey(rng: Rng, scale: float) -> Case:
    n = sized(4_000_037, scale, least=100)
    rgb, at = bits(rng, (n, 3), u8), sample(rng, n, 1 << 17)
    return Case([Out(u8, (n,), rgb[at] @ [0.299, 0.587, 0.114], at, atol=0.5001), rgb, i32(n)], (n,), (256,))


@workload
def image_blur(rng: Rng, scale: float) -> Case:
    width, height = plane(630, 400, scale)
    pixels = bits(rng, (height, width, 4), u8)
    want = np.stack(neighbourhood(pixels, 2)).mean(axis=0)
    return Case([Image(whole(u8, want, atol=0.6)), Image(pixels), i32(2)], (width, height), (16, 16))


@workload
def image_rotate(rng: Rng, scale: float) -> Case:
    """The specification leaves the precision of filtering open. This allows weights of eight bits."""
    width, height = plane(800, 600, scale)
    pixels, rows = uniform(rng, (height, width, 4), 0, 1), sample(rng, height, 64)
    centre, turn = complex(width, height) / 2, complex(f32(math.cos(0.3)), f32(math.sin(0.3)))
    at = centre + turn * (np.arange(width) + 1j * rows[:, None] - centre) - (0.5 + 0.5j)
    x, y, want = np.floor(at.real).astype(int), np.floor(at.imag).astype(int), np.zeros((len(rows), width, 4))
    for dy, dx in np.ndindex(2, 2):
        weight = (1 - abs(at.real - x - dx)) * (1 - abs(at.imag - y - dy))
        want += weight[..., None] * pixels[np.clip(y + dy, 0, height - 1), np.clip(x + dx, 0, width - 1)]
    out = Image(Out(f32, pixels.shape, want, rows, atol=1 / 128))
    return Case([out, Image(pixels), f32(turn.real), f32(turn.imag)], (width, height), (16, 16))


@workload
def block_match(rng: Rng, scale: float) -> Case:
    width, height = plane(640, 480, scale, multiple=8)
    now, before = (bits(rng, (height + 8, width + 8), u8) for _ in range(2))
    want = np.zeros((height, width), u16)
    for dy, dx in np.ndindex(8, 8):
        gaps = abs(now[:height, :width].astype(i16) - before[dy : dy + height, dx : dx + width])
        want[dy::8, dx::8] = gaps.reshape(height // 8, 8, width // 8, 8).sum(axis=(1, 3))
    return Case([whole(u16, want), now, before, i32(width + 8)], (width, height), (8, 8))


@workload
def transpose_direct(rng: Rng, scale: float) -> Case:
    width, height = plane(1900, 1500, scale)
    samples = bits(rng, (height, width), i16)
    return Case([whole(i16, samples.T.copy()), samples, u32(width), u32(height)], (width, height), (16, 16))


@workload
def tree_scan(rng: Rng, scale: float) -> Case:
    values = bits(rng, (sized(2000, scale), 512), u32)
    want = values.cumsum(axis=1, dtype=u32) - values
    return Case([whole(u32, want), values, Local(4 * 512)], (values.size // 2,), (256,))


@workload
def bitonic_sort(rng: Rng, scale: float) -> Case:
    keys = bits(rng, (sized(600, scale), 256), u32)
    return Case([whole(u32, np.sort(keys, axis=1)), keys, Local(4 * 256)], (keys.size,), (256,))


@workload
def bitonic_pass(rng: Rng, scale: float) -> Case:
    keys = uniform(rng, (sized(3000, scale), 2, 4, 2, 64))  # direction, pair, side, place
    want = np.stack([keys.min(axis=3), keys.max(axis=3)], axis=3)
    want[:, 1] = want[:, 1, :, ::-1]
    return Case([whole(f32, want), keys, u32(8), u32(6)], (keys.size // 2,), (256,))


@workload
def binary_search(rng: Rng, scale: float) -> Case:
    n, size = sized(150_001, scale, least=50), 30_011
    table, keys = np.sort(bits(rng, (size,), i64)), bits(rng, (n,), i64)
    return Case([whole(i32, np.searchsorted(table, keys)), table, keys, i32(size), i32(n)], (n,), (128,))


@workload
def fft_pass(rng: Rng, scale: float) -> Case:
    span = 1024
    points = uniform(rng, (2, sized(700, scale), span, 2))
    even, odd = complex_of(points)
    odd = odd * np.exp(-1j * np.pi * np.arange(span) / span)
    want = np.stack([even + odd, even - odd], axis=1).view(f64)
    return Case([whole(f32, want, atol=3e-6), points, i32(span)], (even.size,), (128,))


@workload
def fft_local(rng: Rng, scale: float) -> Case:
    points = uniform(rng, (sized(1500, scale), 256, 2))
    roots = np.exp(-1j * np.pi * np.arange(128) / 128).astype(np.complex64).view(f32)
    want = np.ascontiguousarray(np.fft.fft(complex_of(points))).view(f64)
    return Case([whole(f32, want, atol=3e-5), points, roots], (len(points) * 128,), (128,))


@workload
def fir_short(rng: Rng, scale: float) -> Case:
    n, count = sized(700_001, scale, least=100), 47
    samples, taps, at = bits(rng, (n + count - 1,), i16), bits(rng, (count,), i16) // 32, sample(rng, n, 1 << 15)
    want = np.clip((sliding_window_view(samples, count)[at] @ taps.astype(i64) + (1 << 14)) >> 15, -32768, 32767)
    return Case([Out(i16, (n,), want, at), samples, taps, i32(count), i32(n)], (n,), (256,))


@workload
def spmv_ell(rng: Rng, scale: float) -> Case:
    n, longest = sized(80_021, scale, least=100), 24
    columns = ((np.arange(n) + bits(rng, (longest, n), i16) // 16) % n).astype(i32)
    columns[np.arange(longest)[:, None] >= rng.integers(12, longest + 1, n)] = -1
    values, x = rng.random((longest, n)), rng.random(n)
    want = (values * x[columns] * (columns >= 0)).sum(axis=0)
    return Case([whole(f64, want, rtol=1e-14), columns, values, x, i32(n), i32(longest)], (n,), (128,))


@workload
def frontier(rng: Rng, scale: float) -> Case:
    n = sized(300_007, scale, least=100)
    degrees, levels = rng.geometric(1 / 8, n), rng.integers(-2, 3, n, i32)
    first_edge, edges = np.concatenate(([0], degrees.cumsum())).astype(i32), rng.integers(0, n, degrees.sum(), i32)
    want = np.zeros(n, u8)
    want[edges[np.repeat(levels == 2, degrees)]] = 1
    out = Out(u8, (n,), want * (levels < 0), initial=np.zeros(n, u8))
    return Case([out, levels, first_edge, edges, i32(2), i32(n)], (n,), (256,))


@workload
def shortest_paths(rng: Rng, scale: float) -> Case:
    n, via = sized(2000, scale**0.5, multiple=16), 5
    distance = bits(rng, (n, n), u32) >> 16
    out = Out(u32, (n, n), np.minimum(distance, distance[:, via, None] + distance[via]), initial=distance)
    return Case([out, u32(n), u32(via)], (n, n), (16, 16))


@workload
def lennard_jones(rng: Rng, scale: float) -> Case:
    """Coordinates are multiples of 1/16, so no rounding decides whether a pair is within the cut-off."""
    n, count, cutoff2 = sized(24_001, scale, least=200), 64, 9.001
    cell = np.arange(n)
    atoms = (np.stack([cell % 4, cell // 4 % 4, cell // 16, 0 * cell], 1) + rng.integers(0, 4, (n, 4)) / 16).astype(f32)
    neighbours = ((cell + rng.integers(1, 48, (count, n))) % n).astype(i32)
    at = sample(rng, n, 2048)
    d = (wide(atoms[at]) - atoms[neighbours[:, at]]) * [1, 1, 1, 0]
    r2 = (d * d).sum(axis=2, keepdims=True)
    repulsion, attraction = (d * (r2 < cutoff2) * factor / r2**power for factor, power in ((48, 7), (24, 4)))
    out = Out(f32, (n, 4), (repulsion - attraction).sum(0), at, atol=1e-5 * abs(repulsion + attraction).sum(0))
    return Case([out, atoms, neighbours, i32(count), f32(cutoff2), i32(n)], (n,), (128,))


@workload
def coulomb(rng: Rng, scale: float) -> Case:
    """The precision of native_rsqrt is open. This allows eleven bits."""
    side, count = sized(192, scale**0.5, multiple=16), 500
    charges, at = uniform(rng, (count, 4), 0.1, 3), sample(rng, side * side, 1024)
    x, y, z2, charge = wide(charges.T)[..., None]
    want = (charge / np.sqrt((at % side / 64 - x) ** 2 + (at // side / 64 - y) ** 2 + z2)).sum(axis=0)
    out = Out(f32, (side * side,), want, at, rtol=5e-4)
    return Case([out, charges, i32(count), f32(1 / 64)], (side, side), (16, 8))


@workload
def lattice_boltzmann(rng: Rng, scale: float) -> Case:
    nx, ny = plane(640, 400, scale, multiple=64)
    before, solid = uniform(rng, (9, ny, nx), 0.05, 0.15), (rng.random((ny, nx)) < 0.02).astype(u8)
    e = np.array([[0, 0, 1, 0, -1, 1, 1, -1, -1], [0, 1, 0, -1, 0, 1, -1, -1, 1]]).T
    f = np.stack([np.roll(wide(before[q]), tuple(e[q]), (0, 1)) for q in range(9)])
    density, weights = f.sum(axis=0), np.array([16, 4, 4, 4, 4, 1, 1, 1, 1])[:, None, None] / 36
    u = np.tensordot(e.T, f, 1) / density
    along = 3 * np.tensordot(e, u, 1)
    settled = weights * density * (1 + along + along * along / 2 - 1.5 * (u * u).sum(axis=0))
    want = np.where(solid, f[[0, 3, 4, 1, 2, 7, 8, 5, 6]], f + 1.25 * (settled - f))
    return Case([whole(f32, want, atol=1e-6), before, solid, f32(1.25), i32(nx), i32(ny)], (nx, ny), (64, 1))


@workload
def asian_option(rng: Rng, scale: float) -> Case:
    n, steps, drift, spread = sized(20_000, scale, multiple=64), 50, 1 / 1024, 1 / 32
    seeds, at = bits(rng, (n,), u64), sample(rng, n, 2048)
    state, draws = seeds[at], np.zeros((2 * steps, len(at)))
    for draw in draws:
        state = state * u64(6364136223846793005) + u64(1442695040888963407)
        draw[:] = ((state >> u64(41)) + 0.5) / 2**23
    moves = drift + spread * np.sqrt(-2 * np.log(draws[::2])) * np.cos(math.tau * draws[1::2])
    out = Out(f32, (n,), np.exp(moves.cumsum(axis=0)).mean(axis=0), at, rtol=2e-5)
    return Case([out, seeds, f32(drift), f32(spread), i32(steps)], (n,), (64,))


@workload
def philox(rng: Rng, scale: float) -> Case:
    n, keys, shift = sized(800_000, scale, multiple=256), bits(rng, (2,), u32), u64(32)
    at = sample(rng, n, 1 << 14)
    x, key = np.zeros((4, len(at)), u32), keys.copy()
    x[0] = at
    for _ in range(10):
        p, q = x[2].astype(u64) * u64(0xCD9E8D57), x[0].astype(u64) * u64(0xD2511F53)
        x = np.array([p >> shift ^ x[1] ^ key[0], p, q >> shift ^ x[3] ^ key[1], q]).astype(u32)
        key += np.array([0x9E3779B9, 0xBB67AE85], u32)
    return Case([Out(u32, (n, 4), x.T, at), keys[0], keys[1]], (n,), (256,))


@workload
def tridiagonal(rng: Rng, scale: float) -> Case:
    n, size = sized(20_011, scale, least=50), 48
    diagonal, x = rng.uniform(3, 4, (size, n)), rng.random((size, n))
    padded = np.pad(x, ((1, 1), (0, 0)))
    right = diagonal * x - padded[2:] - padded[:-2]
    return Case([whole(f64, x, atol=1e-14), diagonal, right, f64(-1), i32(size), i32(n)], (n,), (64,))


@workload
def kepler(rng: Rng, scale: float) -> Case:
    n = sized(150_001, scale, least=50)
    angle, e = rng.uniform(0, math.tau, n), rng.uniform(0, 0.7, n)
    orbits = np.stack([angle - e * np.sin(angle), e], axis=1)
    return Case([whole(f64, angle, atol=1e-13), orbits, i32(n)], (n,), (64,))


@workload
def gelu_half(rng: Rng, scale: float) -> Case:
    columns = 768
    n = sized(2500, scale) * columns
    values, bias, at = uniform(rng, n, -3, 3).astype(f16), uniform(rng, columns), sample(rng, n, 1 << 16)
    x = wide(values[at]) + bias[at % columns]
    out = Out(f16, (n,), x / 2 * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x**3))), at, atol=3e-6, rtol=2**-11)
    return Case([out, values, bias, i32(columns), i32(n)], (n,), (256,))


@workload
def horner_half(rng: Rng, scale: float) -> Case:
    n, terms = sized(1_000_000, scale, multiple=512), uniform(rng, 12).astype(f16)
    x, at = uniform(rng, n, -0.5, 0.5).astype(f16), sample(rng, n, 1 << 16)
    out = Out(f16, (n,), np.polyval(wide(terms), wide(x[at])), at, atol=3e-3)
    return Case([out, x, terms, i32(len(terms))], (n // 4,), (128,))


@workload
def gemm_int8(rng: Rng, scale: float) -> Case:
    units, samples = plane(256, 128, scale, multiple=16)
    inputs, weights = bits(rng, (samples, 576), i8), bits(rng, (units, 576), i8)
    return Case([whole(i32, wide(inputs) @ wide(weights).T), inputs, weights, i32(144)], (units, samples), (16, 4))


@workload
def gemm_blocked(rng: Rng, scale: float) -> Case:
    n = sized(448, scale**0.5, multiple=32)
    a, b, rows = uniform(rng, (n, n)), uniform(rng, (n, n)), sample(rng, n, 64)
    out = Out(f32, (n, n), wide(a[rows]) @ wide(b), rows, atol=3e-7 * n)
    return Case([out, a, b, i32(n // 4)], (n // 4, n // 4), (8, 8))


@workload
def conv_layer(rng: Rng, scale: float) -> Case:
    filters, channels, side, window = sized(24, scale), 16, 56, 3
    maps, weights = uniform(rng, (channels, side, side)), uniform(rng, (filters, channels, window, window))
    patches = sliding_window_view(np.pad(wide(maps), ((0, 0), (1, 1), (1, 1))), (channels, window, window))[0]
    want = np.maximum(np.tensordot(weights, patches, ((1, 2, 3), (2, 3, 4))), 0)
    shape = [i32(channels), i32(side), i32(window), i32(want.size)]
    return Case([whole(f32, want, atol=5e-5), maps, weights, *shape], (want.size,), (256,))


@workload
def softmax(rng: Rng, scale: float) -> Case:
    x = uniform(rng, (sized(1500, scale), 1000), -8, 8)
    powers = np.exp(wide(x))
    out = whole(f32, powers / powers.sum(axis=1, keepdims=True), rtol=1e-5)
    return Case([out, x, i32(1000)], (len(x) * 128,), (128,), CL3)


@workload
def layer_norm(rng: Rng, scale: float) -> Case:
    groups, rows, columns = sized(150, scale), 16, 768
    x, gain = uniform(rng, (groups * rows, columns)), uniform(rng, columns)
    centred = x - wide(x).mean(axis=1, keepdims=True)
    want = centred / np.sqrt((centred * centred).mean(axis=1, keepdims=True) + 1e-5) * gain
    return Case([whole(f32, want, atol=1e-5), x, gain, i32(columns), i32(rows)], (groups * 64,), (64,), CL3)


@workload
def nearest_centre(rng: Rng, scale: float) -> Case:
    """Features are small whole numbers, so that distances are exact."""
    n, features, count = sized(40_009, scale, least=50), 18, 20
    points, centres = (bits(rng, (rows, features), i8).astype(f32) for rows in (n, count))
    want = ((centres * centres).sum(axis=1) - 2 * wide(points) @ centres.T).argmin(axis=1)
    return Case([whole(i32, want), points, centres, i32(features), i32(count), i32(n)], (n,), (256,))


@workload
def gemv_rows(rng: Rng, scale: float) -> Case:
    rows, columns = sized(3001, scale, least=50), 1500
    a, x = uniform(rng, (rows, columns)), uniform(rng, columns)
    return Case([whole(f32, a @ wide(x), atol=3e-7 * columns), a, x, i32(rows), i32(columns)], (rows,), (64,))


@workload
def gemv_columns(rng: Rng, scale: float) -> Case:
    rows, columns = 1500, sized(3001, scale, least=50)
    a, x = uniform(rng, (rows, columns)), uniform(rng, rows)
    return Case([whole(f32, wide(x) @ a, atol=3e-7 * rows), a, x, i32(rows), i32(columns)], (columns,), (256,))


@workload
def dot_grid_stride(rng: Rng, scale: float) -> Case:
    groups = sized(64, scale)
    n = groups * (50_001 if scale else 600)
    a, b = uniform(rng, n, 0, 1), uniform(rng, n, 0, 1)
    want = np.bincount(np.arange(n) // 256 % groups, wide(a) * b)
    return Case([whole(f32, want, rtol=1e-5), a, b, Local(4 * 256), u32(n)], (groups * 256,), (256,))


@workload
def triad_grid_stride(rng: Rng, scale: float) -> Case:
    n = sized(3_000_017, scale, least=300)
    a, b, at = uniform(rng, n), uniform(rng, n), sample(rng, n, 1 << 17)
    out = Out(f32, (n,), a[at] + 3 * wide(b[at]), at, atol=5e-7)
    return Case([out, a, b, f32(3), i32(n)], (sized(32, scale) * 256,), (256,))


@workload
def chunk_range(rng: Rng, scale: float) -> Case:
    values = bits(rng, (sized(64, scale), 80_003 if scale else 99), i32)
    want = np.stack([values.min(axis=1), values.max(axis=1)], axis=1)
    return Case([whole(i32, want), values, i32(values.shape[1])], (len(values),), (1,))


@workload
def chunk_scale(rng: Rng, scale: float) -> Case:
    samples = bits(rng, (sized(4096, scale, multiple=64), 1000 if scale else 20), i16)
    want = np.clip(samples / f32(16384), -1, 1)
    return Case([whole(f32, want), samples, f32(1 / 16384), i32(samples.shape[1])], (len(samples),), (64,))


@workload
def hash64(rng: Rng, scale: float) -> Case:
    def rotl(x: Array, n: int) -> Array:
        return x << u64(n) | x >> u64(64 - n)

    n, count = sized(600_011, scale, least=50), 1_000_003
    records, h = bits(rng, (n, 4), u64), np.full(n, 7, u64)
    for word in records.T:
        h = rotl(h ^ rotl(word * u64(0xC2B2AE3D27D4EB4F), 31) * u64(0x9E3779B185EBCA87), 27) * u64(5) + u64(1)
    h = (h ^ h >> u64(33)) * u64(0xFF51AFD7ED558CCD)
    return Case([whole(u32, (h ^ h >> u64(29)) % u64(count)), records, u64(7), u32(count), i32(n)], (n,), (256,))


@workload
def crc32(rng: Rng, scale: float) -> Case:
    n, length = sized(15_013, scale, least=20), 200
    packets, ones = bits(rng, (n, length), u8), 0xFFFFFFFF
    table = np.array([zlib.crc32(bytes([byte]), ones) ^ ones for byte in range(256)], u32)
    want = np.array([zlib.crc32(packet.tobytes()) for packet in packets])
    return Case([whole(u32, want), packets, table, i32(length), i32(n)], (n,), (64,))


@workload
def table_cipher(rng: Rng, scale: float) -> Case:
    n = sized(80_000, scale, multiple=256)
    blocks, tables, keys = bits(rng, (n, 4), u32), bits(rng, (4, 256), u32), bits(rng, (10, 4), u32)
    at = sample(rng, n, 1 << 13)
    state = blocks[at]
    for key in keys:
        looked_up = [tables[i][np.roll(state, -i, axis=1) >> (24 - 8 * i) & 255] for i in range(4)]
        state = key ^ np.bitwise_xor.reduce(looked_up)
    return Case([Out(u32, (n, 4), state, at), blocks, tables, keys], (n,), (256,))


@workload
def string_search(rng: Rng, scale: float) -> Case:
    n, length = sized(2_000_003, scale, least=200), 7
    text = np.frombuffer(b"ACGT", u8)[bits(rng, (n + length,), u8) & 3]
    pattern = text[100 : 100 + length].copy()
    want = np.all([text[k : k + n] == pattern[k] for k in range(length)], axis=0).astype(u8)
    return Case([whole(u8, want), text, pattern, i32(length), i32(n)], (n,), (256,))


@workload
def edit_distance(rng: Rng, scale: float) -> Case:
    n, length = sized(20_011, scale, least=20), 24
    words, query, at = bits(rng, (n, length), u8) & 3, bits(rng, (length,), u8) & 3, sample(rng, n, 2048)
    row = np.arange(length + 1)[:, None].repeat(len(at), axis=1)
    for letters in words[at].T:
        above, row = row, row + 1
        for j in range(length):
            row[j + 1] = np.minimum(np.minimum(above[j + 1], row[j]) + 1, above[j] + (letters != query[j]))
    return Case([Out(u8, (n,), row[length], at), words, query, i32(length), i32(n)], (n,), (64,))


@workload
def ray_spheres(rng: Rng, scale: float) -> Case:
    """The spheres do not touch. A ray that grazes one may be shaded either way."""
    side, count = sized(512, scale**0.5, multiple=16), 40
    spheres, at = uniform(rng, (count, 5), 0.2, 0.45), sample(rng, side * side, 1 << 13)
    spheres[:, 2] = 4 + rng.permutation(count)
    spheres[:, :2] = uniform(rng, (count, 2), -0.4, 0.4) * spheres[:, 2:3]
    rays = np.stack([at % side / side - 0.5, at // side / side - 0.5, np.ones(len(at))], axis=1)
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    centres, radii, albedos = wide(spheres[:, :3]), wide(spheres[:, 3]), spheres[:, 4]
    along = rays @ centres.T
    depth2 = radii**2 - (centres**2).sum(axis=1) + along**2
    distances = np.where(depth2 < 0, 1e9, along - np.sqrt(abs(depth2)))
    nearest, distance = distances.argmin(axis=1), distances.min(axis=1)
    facing = (centres[nearest, 2] - distance * rays[:, 2]) / radii[nearest]
    slack = np.where(abs(depth2).min(axis=1) < 1e-4, 1, 1e-3)
    out = Out(f32, (side * side,), albedos[nearest] * np.maximum(facing, 0), at, atol=slack)
    return Case([out, spheres, i32(count)], (side, side), (16, 16))


@workload
def bin_particles(rng: Rng, scale: float) -> Case:
    n, side = sized(400_009, scale, least=100), 256
    particles = uniform(rng, (n, 2), 0, 1)
    want = np.bincount((particles * side).astype(int) @ [1, side], minlength=side * side)
    out = Out(u32, want.shape, want, initial=np.zeros(want.shape, u32))
    return Case([out, particles, i32(side), i32(n)], (n,), (256,))


@workload
def tally(rng: Rng, scale: float) -> Case:
    n, threshold = sized(300_007, scale, least=200), u32(1 << 31)
    values = bits(rng, (n,), u32)
    out = Out(u32, (2,), np.array([(values > threshold).sum(), values.max()]), initial=np.zeros(2, u32))
    return Case([out, values, threshold, i32(n)], (n,), (256,))
