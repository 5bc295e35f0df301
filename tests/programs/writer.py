"""The state of a program while it is written, and the indices and views that it can use."""

import math
import random
from dataclasses import dataclass

import numpy as np
import reference as ref
from tree import LARGEST, Node, World, braces, number, require, variable

PLACES = {"device": "device", "host": '"cpu"'}


@dataclass(frozen=True)
class Term:
    """An expression, with the value that it has now. That tells what can be built on it."""

    node: Node
    value: object


def position(extent, index):
    require(type(index) is int and index != 0 and -extent <= index <= extent)
    return index - 1 if index > 0 else index + extent


def span(extent, first, last, step):
    if step == 1 and 1 <= first == last + 1 <= extent + 1:
        return slice(0, 0)
    first, last = position(extent, first), position(extent, last)
    require(step and (last - first) * step >= 0)
    return slice(first, last + 1 if step > 0 else last - 1 if last else None, step)


def subscript(x, key):
    """NumPy's form of a key of positions, ranges and ids."""
    require(len(key) <= x.ndim)
    parts = []
    for extent, part in zip(x.shape, key, strict=False):
        if ref.is_array(part):
            parts.append(offsets(extent, part))
        elif isinstance(part, tuple):
            parts.append(span(extent, *part) if part else slice(None))
        else:
            parts.append(position(extent, part))
    return (*parts, ...)


def offsets(extent, ids):
    require(ids.dtype.kind in "iu" and ids.dtype != ref.UINT64 and ids.ndim)
    ids = ids.astype(ref.INT64)
    require(((ids != 0) & (ids >= -extent) & (ids <= extent)).all())
    return np.where(ids > 0, ids - 1, ids + extent)


def select(world, x, key):
    picked = x[subscript(x, key)]
    if any(map(ref.is_array, key)):
        return ref.result(picked)
    if picked.ndim:
        return picked
    require(not world.in_branch)
    return ref.element(picked)


class Writer:
    def __init__(self, seed, extents):
        self.random = random.Random(seed)
        self.world = World(seed)
        self.places = {}  # of the variables
        self.trips = None  # inside a loop, i runs from 1 to this
        self.integer, self.choose = self.random.randint, self.random.choice
        long = self.choose(extents)
        short = self.choose([1, 2, 3, 4] if long > 130 else [2, 3, 4, 5, 8, long])
        self.extents = long, short
        self.types = [self.choose(ref.TYPES), self.choose(ref.TYPES[1:])]
        self.types += [self.choose([ref.FLOAT64, ref.FLOAT32, ref.INT64])] * 2

    def chance(self, percent):
        return self.random.random() * 100 < percent

    def term(self, text, compute, *parts, place=None):
        """An array result lives where its first array operand does, unless `place` says."""
        place = place or next((p.node.place for p in parts if p.node.place), None)
        value = compute(self.world, *(part.value for part in parts))
        children = tuple(part.node for part in parts)
        return Term(Node(text, compute, children, place if ref.is_array(value) else None), value)

    def number(self, value):
        return Term(number(value), value)

    def variable(self, name):
        return Term(variable(name, self.places[name]), self.world.variables[name])

    def variables(self, place=None):
        return [self.variable(name) for name, at in self.places.items() if place in (None, at)]

    def of_i(self, text, compute):
        return Term(Node(text, lambda world: compute(world.variables["i"])), compute(1))

    def moving(self, count, first=1):
        """One of `count` integers from `first` on, which changes with i."""
        if self.trips <= count and self.chance(70):
            if self.chance(70):
                return self.of_i(f"(i + {first - 1})", lambda i: i + first - 1)
            return self.of_i(f"({first + count} - i)", lambda i: first + count - i)
        pace = self.choose([1, 1, 3])
        return self.of_i(f"(i * {pace} % {count} + {first})", lambda i: i * pace % count + first)

    def position(self, extent):
        require(extent)
        if self.trips and self.chance(70):
            return self.moving(extent)
        return self.number(self.integer(1, extent) * self.choose([1, 1, -1]))

    def span(self, extent, length):
        if length == extent and self.chance(85):
            return self.term("{}", lambda _: ())
        if self.trips and length and self.chance(40):
            first = self.moving(extent - length + 1)
            text = f"{{$, $ + {length - 1}}}"
            return self.term(text, lambda _, a, b: (a, b + length - 1, 1), first, first)
        step = 2 if 0 < 2 * length - 1 <= extent and self.chance(25) else 1
        room = extent - (length - 1) * step
        first = self.choose([1, room, self.integer(1, room)])
        ends = (first, first + (length - 1) * step, step)
        if length and self.chance(20):
            ends = (ends[1], ends[0], -step)
        return self.term(braces(ends), lambda _: ends)

    def key(self, parts):
        require(parts)
        values = tuple(part.value for part in parts)
        is_fixed = not self.trips and not any(map(ref.is_array, values))
        if is_fixed and self.chance(30):
            texts = (":".join(map(str, v)) or ":" if isinstance(v, tuple) else v for v in values)
            return self.term('"' + ", ".join(map(str, texts)) + '"', lambda _: values)
        bare = len(parts) == 1 and not isinstance(values[0], tuple)
        return self.term("$" if bare else braces("$" * len(parts)), lambda _, *key: key, *parts)

    def index(self, x, parts):
        return self.term("$[$]", select, x, self.key(parts))

    def transpose(self, x, order):
        if order == sorted(order):
            return x
        reverses = order == sorted(order, reverse=True)
        text = "$.T" if reverses else f"$:transpose({braces(axis + 1 for axis in order)})"
        return self.term(text, lambda _, x: x.transpose(order), x)

    def window(self, x, shape):
        """A view of x that has `shape`, or None if it is too small."""
        extents = x.value.shape
        if extents == shape and self.chance(75):
            return x
        for _ in range(4 if 0 < len(shape) <= len(extents) else 0):
            axes = self.random.sample(range(len(extents)), len(shape))
            if self.chance(60):
                axes.sort()
            lengths = dict(zip(axes, shape, strict=True))
            if all(lengths.get(axis, 1) <= extent for axis, extent in enumerate(extents)):
                parts = [
                    self.span(extent, lengths[axis]) if axis in lengths else self.position(extent)
                    for axis, extent in enumerate(extents)
                ]
                return self.transpose(self.index(x, parts), [sorted(axes).index(a) for a in axes])
        return None

    def view(self, shape, place):
        """A view of some variable, or None."""
        candidates = self.variables(place)
        self.random.shuffle(candidates)
        return next(filter(None, (self.window(x, shape) for x in candidates)), None)

    def shape(self):
        """One that a variable has, or that a view of it can."""
        shape = list(self.choose(self.variables()).value.shape)
        if len(shape) > 1 and self.chance(45):
            del shape[self.random.randrange(len(shape))]
        if shape and self.chance(25):
            axis = self.random.randrange(len(shape))
            shape[axis] = self.choose([max(shape[axis] - 1, 0), self.integer(0, shape[axis])])
        return tuple(shape)

    def data(self, shape, place, dtype=None):
        dtype, size = dtype or self.choose(self.types), math.prod(shape)
        require(size <= LARGEST)
        if 0 < size <= 12 and self.chance(70):
            flat = self.literal(size, place, dtype)
        else:
            pace, count = self.choose([1, 7, 37, 7919]), self.choose([5, 23, 61, 251])
            low = self.choose([0, count // 2])
            text = f"(np.arange({size}, {{device = {PLACES[place]}}}) * {pace} % {count} - {low})"
            flat = self.term(text, lambda _: np.arange(size) * pace % count - low, place=place)
            flat = self.astype(flat, dtype)
        return flat if len(shape) == 1 else self.reshape(flat, shape)

    def literal(self, size, place, dtype):
        pool = [False, True] if dtype == ref.BOOL else [*range(10), 100, 127]
        if ref.is_float(dtype):
            pool += [-2, -0.5, 0.25, 1.5] + [math.nan, math.inf, -math.inf, -0.0] * self.chance(25)
        elif dtype.kind == "i":
            pool += [-1, -3, -128]
        values = [self.choose(pool) for _ in range(size)]
        options = f'{{dtype = "{dtype}", device = {PLACES[place]}}}'
        text = f"np.array({braces(number(value).text for value in values)}, {options})"
        return self.term(text, lambda _: np.array(values, ref.FLOAT64).astype(dtype), place=place)

    def astype(self, x, dtype):
        return self.term(f'$:astype("{dtype}")', lambda _, x: ref.result(ref.cast(x, dtype)), x)

    def reshape(self, x, shape):
        def compute(_, x):
            require(shape or x.dtype != ref.BOOL)
            return (x if x.flags.c_contiguous else ref.result(x)).reshape(shape)

        return self.term(f"$:reshape({braces(shape)})", compute, x)
