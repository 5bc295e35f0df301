"""Makes a failing program as small as it can be while it still fails."""

from dataclasses import replace
from itertools import islice

from tree import Block, number


def with_child(node, at, *children):
    return replace(node, children=node.children[:at] + children + node.children[at + 1 :])


def smaller(node):
    """Trees that differ from `node` by one cut, the largest cuts first."""
    children = list(enumerate(node.children))
    if isinstance(node, Block):
        for at, child in reversed(children):
            yield with_child(node, at)
            for inner in child.children:
                if isinstance(inner, Block):
                    yield with_child(node, at, *inner.children)
    elif node.place:
        yield from (child for _, child in children if child.place == node.place)
    elif node.text.startswith("for "):
        trips = node.children[0].run(None)
        yield from (with_child(node, 0, number(n)) for n in (trips // 2, trips - 1) if n > 0)
    for at, child in children:
        yield from (with_child(node, at, cut) for cut in smaller(child))


def shrink(program, fails):
    """Each pass goes on from the cut that last worked, until a pass finds none."""
    start = 0
    while True:
        candidates = enumerate(replace(program, body=body) for body in smaller(program.body))
        found = next((pair for pair in islice(candidates, start, None) if fails(pair[1])), None)
        if not found and not start:
            return program
        start, program = found or (0, program)
