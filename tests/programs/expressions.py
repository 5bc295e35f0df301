"""Random expressions of a given shape. Each kind takes the writer, and `sub` for operands."""

import math
from dataclasses import dataclass

import numpy as np
import operations
import reference as ref
from reference import BOOL, FLOAT64, INT64, is_float, result
from tree import REFUSALS, Unfit, braces, require
from writer import PLACES, Writer, offsets, position

KINDS = []


def kind(weight, least_axes=0):
    def register(function):
        KINDS.extend([(function, least_axes)] * weight)
        return function

    return register


@dataclass(frozen=True)
class Operands:
    """Writes the operands of one expression."""

    w: Writer
    depth: int
    place: str

    def __call__(self, shape):
        return expression(self.w, tuple(shape), self.depth, self.place)

    @property
    def device(self):
        return PLACES[self.place]

    def broadcasting(self, shape):
        """An array or a number that broadcasts to `shape`."""
        w = self.w
        if w.chance(40):
            return scalar(w)
        if w.chance(30):
            shape = [1 if w.chance(30) else n for n in shape[w.integer(0, len(shape)) :]]
        return self(shape)

    def small(self, shape):
        """Small whole numbers, whose sums and products are exact."""
        x = self(shape)
        if not is_float(x.value.dtype):
            return x
        return apply(self.w, "floor", apply(self.w, "remainder", x, self.w.number(5)))

    def tame(self, shape):
        return self.small(shape) if self.w.chance(50) else self(shape)

    def mask(self, shape):
        require(shape)
        row = self.w.choose(operations.COMPARISONS)
        return apply(self.w, row.name, self(shape), self.broadcasting(shape))

    def ids(self, shape, extent):
        require(shape and extent)
        w = self.w
        x = self(shape)
        if x.value.dtype not in (INT64, np.dtype("int32")):
            x = w.astype(x, w.choose([INT64, np.dtype("int32")]))
        x = apply(w, "remainder", x, w.number(extent))
        return apply(w, "add", x, w.number(w.choose([1, 1, -extent])))


def expression(w, shape, depth, place):
    require(math.prod(shape) <= 4e6)
    if not shape or (depth > 0 and w.chance(80)):
        for _ in range(6):
            function, least_axes = w.choose(KINDS) if depth > 0 else (at, 0)
            try:
                require(len(shape) >= least_axes)
                term = function(w, Operands(w, depth - 1, place), shape)
                require(term.value.shape == shape)
            except REFUSALS:
                continue
            return term
    return w.view(shape, place) or w.data(shape, place)


def scalar(w):
    if w.trips and w.chance(40):
        return w.of_i(*w.choose([("i", lambda i: i), ("(i % 7)", lambda i: i % 7)]))
    if not w.world.in_branch and w.chance(8):
        x = w.choose(w.variables())
        require(x.value.ndim)
        return w.index(x, [w.position(extent) for extent in x.value.shape])
    return w.number(w.choose([1, 2, 2, 3, 5, 7, 0, -1, -3, 0.5, 0.25, 1.5, 0.1]))


def apply(w, name, *operands):
    row = operations.BY_NAME[name]
    symbol = operations.OPERATORS.get(name)
    text = f"($ {symbol} $)" if symbol else f"np.{name}({', '.join('$' * len(operands))})"
    return w.term(text if row.exact else ref.COARSE.format(text), row.compute, *operands)


def elementwise(w, sub, shape, row, first):
    operands = [first] + [sub.broadcasting(shape) for _ in range(row.function.nin - 1)]
    return apply(w, row.name, *(operands[::-1] if w.chance(25) else operands))


@kind(22)
def arithmetic(w, sub, shape):
    return elementwise(w, sub, shape, w.choose(operations.ARITHMETIC), sub(shape))


@kind(16)
def exact(w, sub, shape):
    return elementwise(w, sub, shape, w.choose(operations.EXACT), sub(shape))


@kind(5)
def rounded(w, sub, shape):
    return elementwise(w, sub, shape, w.choose(operations.ROUNDED), sub.tame(shape))


@kind(3, 1)
def where(w, sub, shape):
    parts = sub.mask(shape), sub(shape), sub.broadcasting(shape)
    return w.term("np.where($, $, $)", operations.where, *parts)


@kind(4)
def conversion(w, sub, shape):
    if w.chance(30):
        return w.term("$:copy()", lambda _, x: result(x), sub(shape))
    return w.astype(sub(shape), w.choose(ref.TYPES if w.chance(30) else w.types))


@kind(3)
def transfer(w, sub, shape):
    x = expression(w, shape, sub.depth, w.choose(list(PLACES)))
    return w.term(f"$:to({sub.device})", lambda _, x: result(x), x, place=sub.place)


@kind(2)
def at(w, sub, shape):
    require(not shape)
    x = w.choose(w.variables(sub.place))
    require(x.value.ndim)

    def compute(_, x, *index):
        return result(x[tuple(position(*pair) for pair in zip(x.shape, index, strict=True))])

    index = [w.position(extent) for extent in x.value.shape]
    return w.term(f"$:at({', '.join('$' * len(index))})", compute, x, *index)


@kind(6, 1)
def view_of_queued(w, sub, shape):
    source = [extent + w.choose([0, 0, 0, 1, extent]) for extent in shape]
    if w.chance(25):
        source.insert(w.integer(0, len(source)), w.integer(1, 3))
    if w.chance(30):
        source.reverse()
    return w.window(sub(source), shape) or w.data(shape, sub.place)


@kind(3, 1)
def reshaped(w, sub, shape):
    return w.reshape(sub(w.choose([shape[::-1], [math.prod(shape)], [1, *shape]])), shape)


@kind(2, 1)
def broadcast(w, sub, shape):
    x = sub([1 if w.chance(40) else extent for extent in shape])
    return w.term(f"$:broadcast_to({braces(shape)})", lambda _, x: np.broadcast_to(x, shape), x)


@kind(4, 1)
def gather(w, sub, shape):
    axis = w.random.randrange(len(shape))
    end = w.integer(axis + 1, len(shape))
    extent = w.choose(w.extents)
    x, ids = sub([*shape[:axis], extent, *shape[end:]]), sub.ids(shape[axis:end], extent)
    if w.chance(50):
        return w.index(x, [w.term("{}", lambda _: ())] * axis + [ids])

    def compute(_, x, ids):
        return result(np.take(x, offsets(x.shape[axis], ids), axis))

    return w.term(f"np.gather($, $, {axis + 1})", compute, x, ids)


def next_draw(world, shape):
    world.draws += 1
    return ref.random(world.seed, world.draws - 1, shape)


@kind(3, 1)
def draw(w, sub, shape):
    require(math.prod(shape) < 1e6)
    text = f"random:random({braces([*shape, f'device = {sub.device}'])})"
    x = w.term(text, lambda world: next_draw(world, shape), place=sub.place)
    return apply(w, "floor", apply(w, "multiply", x, w.number(16))) if w.chance(70) else x


def total(x, **axes):
    exact = ref.summable(x).sum(**axes)
    return ref.cast(np.asarray(exact), x.dtype) if is_float(x.dtype) else exact


def product(x, **axes):
    require(not is_float(x.dtype))
    return ref.summable(x).prod(**axes)


def ordered(function):
    def reduce(x, **axes):
        require(x.size)
        found = function(ref.without_negative_zero(x).astype(ref.working(x.dtype)), **axes)
        return found.astype(x.dtype) if function in (np.min, np.max) else found + 1

    return reduce


def moment(function):
    def reduce(x, **axes):
        require(x.size and not (abs(ref.wide(x)) > 200).any())
        return ref.coarse(function(ref.wide(x), **axes), x.dtype if is_float(x.dtype) else FLOAT64)

    return reduce


def truth(function):
    return lambda x, **axes: function(ref.cast(x, BOOL), **axes)


REDUCTIONS = {
    "sum": total,
    "prod": product,
    **{f.__name__: ordered(f) for f in (np.min, np.max, np.argmin, np.argmax)},
    **{f.__name__: moment(f) for f in (np.mean, np.var)},
    **{f.__name__: truth(f) for f in (np.any, np.all, np.count_nonzero)},
}


@kind(12)
def reduction(w, sub, shape):
    name = w.choose([*REDUCTIONS, "sum", "sum", "sum", "sum", "max"])
    require(shape or not name.startswith(("arg", "count")))  # those would be Lua integers
    source, keepdims = list(shape), 1 in shape and w.chance(50)
    if keepdims:
        axes = [shape.index(1)]
        source[axes[0]] = w.choose(w.extents)
    elif not shape:
        source = w.shape()
        axes = list(range(len(source)))
    else:
        count = 2 if w.chance(10) and not name.startswith("arg") else 1
        axes = sorted(w.random.sample(range(len(shape) + count), count))
        for axis in axes:
            source.insert(axis, w.choose(w.extents))
    require(axes)
    listed = axes[0] + 1 if len(axes) == 1 else braces(axis + 1 for axis in axes)
    text = f"$:{name}({{axis = {listed}{', keepdims = true' * keepdims}}})"
    options = {"axis": axes[0] if len(axes) == 1 else tuple(axes), "keepdims": keepdims}
    return w.term(
        ref.COARSE.format(text) if name in ("mean", "var") else text,
        lambda _, x: result(REDUCTIONS[name](x, **options)),
        sub.tame(source),
    )


def matmul(_, a, b):
    dtype = ref.promote(a.dtype, b.dtype)
    require(dtype != BOOL and a.ndim and b.ndim)
    a, b = ref.cast(a, dtype), ref.cast(b, dtype)
    if not is_float(dtype):
        return result(a @ b)
    a, b = ref.summable(a, ref.FLOAT32), ref.summable(b, ref.FLOAT32)
    require(all(np.isfinite(x).all() and (x >= 0).all() for x in (a, b)))
    require(not (a @ b >= 2.0 ** (8 if dtype.itemsize == 2 else 24)).any())
    return result(np.asarray(a @ b).astype(dtype))


@kind(3)
def matrix_product(w, sub, shape):
    inner = w.choose(w.extents)
    require(inner * math.prod(shape) < 3e6)
    if len(shape) < 2:
        left, right = ([*shape, inner], [inner]) if w.chance(50) else ([inner], [inner, *shape])
    else:
        left, right = [*shape[:-1], inner], [inner, shape[-1]]
    return w.term("np.matmul($, $)", matmul, sub.small(left), sub.small(right))


@kind(1, 1)
def fit(w, sub, shape):
    rows = w.extents[0] + 2 * shape[0]
    require(len(shape) == 1 and 0 < shape[0] <= 8)

    def compute(_, a, b):
        require(a.dtype == b.dtype == FLOAT64 and a.ndim == 2 and b.ndim == 1)
        require(all((abs(x) < 300).all() for x in (a, b)) and np.linalg.cond(a) < 30)
        return ref.coarse(np.linalg.lstsq(a, b)[0], FLOAT64)

    a, b = (w.astype(sub(s), FLOAT64) for s in ([rows, shape[0]], [rows]))
    return w.term(ref.COARSE.format("(np.linalg.lstsq($, $))"), compute, a, b)


def scan(x, axis):
    sums = np.cumsum(ref.summable(x, x.dtype if is_float(x.dtype) else FLOAT64), axis)
    return sums.astype(x.dtype) if is_float(x.dtype) else sums


def sortable(x):
    return ref.without_negative_zero(x).astype(ref.working(x.dtype))


ALONG = {
    "cumsum": scan,
    "sort": lambda x, axis: np.sort(sortable(x), axis).astype(x.dtype),
    "argsort": lambda x, axis: np.argsort(sortable(x), axis, kind="stable") + 1,
}


@kind(3, 1)
def along(w, sub, shape):
    name, axis = w.choose(list(ALONG)), w.random.randrange(len(shape))
    text = f"np.{name}($, {{axis = {axis + 1}}})"
    return w.term(text, lambda _, x: result(ALONG[name](x, axis)), sub.tame(shape))


@kind(3, 1)
def rearranged(w, sub, shape):
    axis, shift = w.random.randrange(len(shape)), w.integer(-3, 3)
    if w.chance(40):
        return w.term(f"$:flip({axis + 1})", lambda _, x: np.flip(x, axis), sub(shape))
    text = f"$:roll({shift}, {axis + 1})"
    return w.term(text, lambda _, x: result(np.roll(x, shift, axis)), sub(shape))


@kind(2, 1)
def joined(w, sub, shape):
    axis = w.random.randrange(len(shape))
    cut = w.integer(0, shape[axis])
    parts = [sub([*shape[:axis], n, *shape[axis + 1 :]]) for n in (cut, shape[axis] - cut)]

    def compute(_, *arrays):
        dtype = ref.common_type(arrays)
        return result(np.concatenate([ref.cast(x, dtype) for x in arrays], axis))

    return w.term(f"np.concatenate({{$, $}}, {axis + 1})", compute, *parts)


def storable(w, x, dtype):
    """x, converted if an array of `dtype` would refuse it."""
    try:
        ref.stored(x.value, dtype)
    except REFUSALS:
        if not ref.is_array(x.value):
            raise Unfit from None
        return w.astype(x, dtype)
    return x
