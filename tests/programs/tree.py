"""A program is a tree whose nodes can write themselves in Lua and run themselves in NumPy."""

import textwrap
from dataclasses import dataclass, field, replace

import numpy as np


class Unfit(Exception):
    """The program is not valid, or has more than one right answer."""


# NumPy refuses bad shapes, indices and numbers with these.
REFUSALS = (Unfit, ValueError, LookupError, OverflowError, TypeError, AttributeError)
LARGEST = 700_000


def require(condition):
    if not condition:
        raise Unfit


@dataclass
class World:
    """The state of a run. Arrays are NumPy's, and Lua's numbers and booleans are Python's."""

    seed: int
    variables: dict = field(default_factory=dict)
    seen: list = field(default_factory=list)
    draws: int = 0
    in_branch: bool = False
    storing: bool = True  # false under an np.when that does not hold

    def attempt(self, statement):
        """Runs the statement, or leaves all as it was. Returns whether it ran."""
        before = replace(self, variables=dict(self.variables), seen=list(self.seen))
        contents = [(x, x.copy()) for x in self.variables.values()]
        try:
            statement.run(self)
        except REFUSALS:
            vars(self).update(vars(before))
            for x, content in contents:
                x[...] = content
            return False
        return True


@dataclass(frozen=True)
class Node:
    """Each $ in `text` stands for the next child. `place` is where an array result lives."""

    text: str
    compute: object  # takes the world, and the children's values
    children: tuple = ()
    place: str | None = None

    def lua(self):
        first, *rest = self.text.split("$")
        return first + "".join(c.lua() + text for c, text in zip(self.children, rest, strict=True))

    def run(self, world):
        return self.compute(world, *[child.run(world) for child in self.children])


class Control(Node):
    """A node that runs its children itself."""

    def run(self, world):
        return self.compute(world, *self.children)


class Block(Node):
    """Statements, in order."""

    def lua(self):
        return "\n" + textwrap.indent(self.lines(), "  ")

    def lines(self):
        lines = (child.lua() for child in self.children)
        return "".join((";" if line.startswith("(") else "") + line + "\n" for line in lines)

    def run(self, world):
        for child in self.children:
            child.run(world)


def block(statements):
    return Block("", None, tuple(statements))


def number(value):
    special = {"nan": "np.nan", "inf": "np.inf", "-inf": "-np.inf"}
    text = special.get(repr(value), repr(value).lower())
    return Node(f"({text})" if text.startswith("-") else text, lambda _: value)


def variable(name, place=None):
    return Node(name, lambda world: world.variables[name], (), place)


def braces(items):
    return "{" + ", ".join(map(str, items)) + "}"


@dataclass(frozen=True)
class Program:
    seed: int
    body: Block

    def lua(self):
        return (
            "local np, see, device = ...\n"
            f"local random, other = np.random.generator({self.seed}), np.random.generator(0)\n"
            + self.body.lines()
        )

    def expected(self):
        """What each call of `see` should record; None where NumPy cannot know."""
        world = World(self.seed)
        self.body.run(world)
        return world.seen


np.seterr(all="ignore")
