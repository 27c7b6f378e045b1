"""Triton kernels. An argument without an annotation is a 32-bit integer."""

import triton
import triton.language as tl

HALVES, FLOATS, INTEGERS = (tl.pointer_type(t) for t in (tl.float16, tl.float32, tl.int32))


@triton.jit
def _tile(base, rows, columns, pitch):
    return base + rows[:, None] * pitch + columns[None, :]


@triton.jit
def gemm(
    left: HALVES,
    right: HALVES,
    bias: FLOATS,
    result: HALVES,
    height,
    width,
    depth,
    SIDE: tl.constexpr,
):
    rows = tl.program_id(0) * SIDE + tl.arange(0, SIDE)
    columns = tl.program_id(1) * SIDE + tl.arange(0, SIDE)
    sums = tl.zeros((SIDE, SIDE), tl.float32)
    for start in range(0, depth, 32):
        inner = start + tl.arange(0, 32)
        a = tl.load(_tile(left, rows, inner, depth), rows[:, None] < height, 0.0)
        b = tl.load(_tile(right, inner, columns, width), columns[None, :] < width, 0.0)
        sums = tl.dot(a, b, sums)
    sums = tl.maximum(sums + tl.load(bias + columns)[None, :], 0.0)
    tl.store(_tile(result, rows, columns, width), sums.to(tl.float16), rows[:, None] < height)


@triton.jit
def attention(queries: HALVES, keys: HALVES, values: HALVES, result: HALVES, SIDE: tl.constexpr):
    """Causal, with the softmax kept up to date as the keys stream by."""
    own, features = tl.program_id(0) * SIDE + tl.arange(0, SIDE), tl.arange(0, 64)
    query = tl.load(_tile(queries, own, features, 64))
    peak = tl.full((SIDE,), -1e30, tl.float32)
    mass = tl.zeros((SIDE,), tl.float32)
    mixed = tl.zeros((SIDE, 64), tl.float32)
    for start in range(0, (tl.program_id(0) + 1) * SIDE, 32):
        others = start + tl.arange(0, 32)
        scores = tl.dot(query, tl.trans(tl.load(_tile(keys, others, features, 64))))
        scores = tl.where(others[None, :] <= own[:, None], scores * 0.18, -1e30)
        higher = tl.maximum(peak, tl.max(scores, 1))
        weights, fading = tl.exp2(scores - higher[:, None]), tl.exp2(peak - higher)
        value = tl.load(_tile(values, others, features, 64))
        mixed = tl.dot(weights.to(tl.float16), value, mixed * fading[:, None])
        peak, mass = higher, mass * fading + tl.sum(weights, 1)
    tl.store(_tile(result, own, features, 64), (mixed / mass[:, None]).to(tl.float16))


@triton.jit
def softmax(logits: FLOATS, result: FLOATS, entropies: FLOATS, width, SIDE: tl.constexpr):
    """In rows of up to 16 * SIDE, with the entropy of each."""
    columns = tl.arange(0, 16 * SIDE)
    cells = tl.program_id(0) * width + columns
    row = tl.load(logits + cells, columns < width, -1e30)
    row -= tl.max(row)
    row -= tl.log(tl.sum(tl.exp(row)))
    tl.store(result + cells, tl.exp(row), columns < width)
    tl.store(entropies + tl.program_id(0), -tl.sum(row * tl.exp(row)))


@triton.jit
def scatter(
    indices: INTEGERS,
    updates: FLOATS,
    table: FLOATS,
    peaks: INTEGERS,
    lock: INTEGERS,
    count,
    SIDE: tl.constexpr,
):
    """Atomics of several orderings, and a spin lock."""
    at = tl.program_id(0) * 8 * SIDE + tl.arange(0, 8 * SIDE)
    index = tl.load(indices + at, at < count, 0)
    tl.atomic_add(table + index, tl.load(updates + at, at < count, 0.0), at < count, sem="relaxed")
    earlier = tl.atomic_max(peaks + index, at, at < count)
    while tl.atomic_cas(lock, 0, 1) != 0:
        pass
    tl.store(lock + 1, tl.load(lock + 1) + tl.sum(earlier))
    tl.atomic_xchg(lock, 0, sem="release")


@triton.jit
def noisy_scan(series: HALVES, result: FLOATS, length, seed, SIDE: tl.constexpr):
    """A running sum of standardized values with random noise, carried from block to block."""
    carried = 0.0
    for start in range(0, length, 8 * SIDE):
        at = start + tl.arange(0, 8 * SIDE)
        block = tl.load(series + at).to(tl.float32) + tl.rand(seed, at)
        block *= tl.rsqrt(tl.sum(block * block) + 1e-6)
        tl.store(result + at, carried + tl.cumsum(block))
        carried += tl.sum(block)
