"""neap's rules for types, stores and reads, in NumPy. Whatever might round two ways is Unfit."""

import ml_dtypes
import numpy as np
from tree import LARGEST, require

BOOL, INT64, UINT64 = np.dtype(bool), np.dtype("int64"), np.dtype("uint64")
FLOAT16, FLOAT32, FLOAT64 = np.dtype("float16"), np.dtype("float32"), np.dtype("float64")
BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
INTEGERS = [np.dtype(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = [FLOAT16, BFLOAT16, FLOAT32, FLOAT64]
TYPES = [BOOL, *INTEGERS, *FLOATS]
NAMES = {dtype: dtype.name for dtype in TYPES}


def is_array(x):
    return isinstance(x, np.ndarray)


def is_float(dtype):
    return dtype.kind in "fV"


def working(dtype):
    """16-bit floats are computed as float32."""
    return FLOAT32 if is_float(dtype) and dtype.itemsize == 2 else dtype


def wide(x):
    return x.astype(FLOAT64)


def promote(*types):
    """NumPy's promotion, with bfloat16 as a second float16."""
    common = np.result_type(*(FLOAT16 if t == BFLOAT16 else t for t in types))
    if common != FLOAT16 or BFLOAT16 not in types:
        return common
    return FLOAT32 if FLOAT16 in types else BFLOAT16


def common_type(values):
    common = promote(*(x.dtype for x in values if is_array(x)))
    kinds = {type(x) for x in values}
    if float in kinds and not is_float(common):
        return FLOAT64
    return INT64 if int in kinds and common == BOOL else common


def cast(x, dtype):
    """astype, which truncates and saturates."""
    if x.dtype == dtype:
        return x
    if dtype == BFLOAT16:  # ml_dtypes would round twice
        require(np.array_equal(x.astype(FLOAT32), wide(x), equal_nan=True))
        return x.astype(FLOAT32).astype(dtype)
    x = x.astype(working(x.dtype), copy=False)
    if not is_float(x.dtype) or dtype.kind not in "iu":
        return x.astype(dtype)
    whole, limits = np.nan_to_num(np.trunc(wide(x))), np.iinfo(dtype)
    inside = np.where(whole >= limits.max, 0, np.maximum(whole, limits.min)).astype(dtype)
    return np.where(whole >= limits.max, np.array(limits.max, dtype), inside)


def convert(value, dtype):
    """An operand, in the type that an operation computes in."""
    if is_array(value):
        return cast(value, dtype)
    if is_float(dtype):
        require(isinstance(value, float) or abs(value) < 2**53)
        return cast(np.array(value, FLOAT64), dtype)
    require(not isinstance(value, float) and (dtype != BOOL or isinstance(value, bool)))
    return np.array(value, dtype)


def result(x):
    """A new array. A 0-d mask would be a Lua boolean."""
    x = np.array(x, order="C")
    require(x.size <= LARGEST and (x.ndim or x.dtype != BOOL))
    return x


def stored(value, dtype):
    if is_array(value):
        require(is_float(dtype) or not is_float(value.dtype))
        require(dtype != BOOL or value.dtype == BOOL)
    return convert(value, dtype).copy()


def element(x):
    return x.astype(INT64 if x.dtype == UINT64 else working(x.dtype)).item()


def without_negative_zero(x):
    """Which of two zeros a sum or a maximum gives is left open."""
    require(not is_float(x.dtype) or not ((wide(x) == 0) & np.signbit(wide(x))).any())
    return x


def summable(x, dtype=FLOAT64):
    """x, in a type in which its sums are exact, provided that they are in `dtype` too."""
    if not is_float(x.dtype):
        return x.astype(UINT64 if x.dtype.kind == "u" else INT64)
    x = wide(without_negative_zero(x))
    units = abs(x[np.isfinite(x)]) * (256 if dtype == FLOAT64 else 1)
    require((units == np.floor(units)).all() and units.sum() < 2.0 ** ml_dtypes.finfo(dtype).nmant)
    return x


COARSE = "np.floor({} * 16 + 0.375)"


def coarse(exact, dtype):
    """COARSE of a result that is only near `exact`, provided that all so near give the same."""
    slack = (1e-11 if dtype == FLOAT64 else 2e-5) * np.where(np.isfinite(exact), abs(exact) + 1, 0)
    work = working(dtype)
    ends = [np.asarray(exact + s).astype(work).astype(dtype) for s in (-slack, slack)]
    for step in (lambda x: x * 16, lambda x: x + 0.375, np.floor):
        ends = [np.asarray(step(x.astype(work))).astype(dtype) for x in ends]
    require(ends[0].tobytes() == ends[1].tobytes())
    return result(ends[0])


def random(seed, draw, shape):
    """Philox4x32-10: each element takes the leading 53 bits of half an output."""
    size, word = int(np.prod(shape)), 0xFFFFFFFF
    a = np.arange((size + 1) // 2, dtype=UINT64)
    b, c, d = a * 0, a * 0 + draw, a * 0
    key = [seed & word, seed >> 32]
    for _ in range(10):
        first, second = a * 0xD2511F53, c * 0xCD9E8D57
        a, b, c, d = (
            second >> 32 ^ b ^ key[0],
            second & word,
            first >> 32 ^ d ^ key[1],
            first & word,
        )
        key = [key[0] + 0x9E3779B9 & word, key[1] + 0xBB67AE85 & word]
    bits = np.stack([a | b << 32, c | d << 32], 1).ravel()[:size]
    return ((bits >> 11) / 2.0**53).reshape(shape)


def describe(value):
    """What run.lua's `see` records: a few values in full, and a hash of more."""
    x = np.asarray(value)
    heading = f"{NAMES[x.dtype]}{{{','.join(map(str, x.shape))}}}" if is_array(value) else "plain"
    flat = x.ravel().astype(FLOAT64 if is_float(x.dtype) else INT64)
    if flat.size <= 12:
        texts = (f"{v:.17g}" if isinstance(v, float) else str(v) for v in flat.tolist())
        return " ".join([heading, *texts])
    bits = np.where(flat != flat, 1, flat.view(UINT64))
    weights = np.cumprod(np.full(flat.size, 0x9E3779B97F4A7C15, UINT64))
    return f"{heading} #{((bits ^ bits >> 32) * weights).sum():x}"
