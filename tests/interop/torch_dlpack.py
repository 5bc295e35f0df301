"""Arrays go to another library and back through DLPack, with no copy.

Usage: torch_dlpack.py LIBNEAP_SO

Tries NumPy, and PyTorch on the CPU and on CUDA, as far as they are here, and says which it tried.
"""

import ctypes
import gc
import importlib
import sys
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_uint64, c_void_p, py_object

CPU, CUDA = 1, 2  # in neap and in DLPack alike
INTEGER, ARRAY = 1, 3
LEGACY_STREAM = 1
DTYPES = [
    "bool",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float16",
    "bfloat16",
    "float32",
    "float64",
]
# A capsule keeps only a pointer to its name, so these must last.
NAMES = {True: b"dltensor_versioned", False: b"dltensor"}
USED_NAMES = {True: b"used_dltensor_versioned", False: b"used_dltensor"}


class Value(ctypes.Structure):
    _fields_ = [("kind", c_int), ("bits", c_int64)]


class Spec(ctypes.Structure):
    _fields_ = [("ndim", c_int), ("shape", c_int64 * 8), ("dtype", c_int), ("device", c_int)]


COUNTERS = "launches copies syncs compiles cache_hits bytes_in_use peak_bytes bytes_borrowed"


class Stats(ctypes.Structure):
    _fields_ = [*((name, c_uint64) for name in COUNTERS.split()), ("reserved", c_uint64 * 8)]


def python_api(name, result, *arguments):
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


new_capsule = python_api("PyCapsule_New", py_object, c_void_p, c_char_p, c_void_p)
capsule_is = python_api("PyCapsule_IsValid", c_int, py_object, c_char_p)
capsule_pointer = python_api("PyCapsule_GetPointer", c_void_p, py_object, c_char_p)
rename_capsule = python_api("PyCapsule_SetName", c_int, py_object, c_char_p)


class Neap:
    """A context, and as much of the C API as the checks need."""

    def __init__(self, path, device, versioned):
        self.c, self.device, self.versioned = ctypes.PyDLL(path), device, versioned
        self.c.neap_message.restype = c_char_p
        self.c.neap_op_named.restype = c_void_p
        self.c.neap_get_stats.restype = Stats
        self.c.neap_strides.restype = POINTER(c_int64)
        self.context = c_void_p()
        self.call("open", None, byref(self.context))

    def call(self, name, *arguments):
        if getattr(self.c, "neap_" + name)(*arguments):
            raise RuntimeError(self.c.neap_message(self.context).decode())

    def make(self, name, *arguments):
        out = c_void_p()
        self.call(name, *arguments, byref(out))
        return out

    def stats(self):
        return self.c.neap_get_stats(self.context)

    def matrix(self, dtype):
        """0 to 5, as 2 by 3."""
        spec = Spec(2, (2, 3), DTYPES.index("int64"), self.device)
        numbers = self.make("from_data", self.context, byref(spec), (c_int64 * 6)(*range(6)))
        converted = self.make("astype", numbers, DTYPES.index(dtype))
        self.c.neap_release(numbers)
        return converted

    def add_in_place(self, x, number):
        operands = (Value * 2)((ARRAY, x.value), (INTEGER, number))
        total = self.make("apply", self.context, c_void_p(self.c.neap_op_named(b"add")), operands)
        self.call("assign", x, 0, None, Value(ARRAY, total.value))
        self.c.neap_release(total)

    def floats(self, x, count):
        found = (ctypes.c_float * count)()
        self.call("read", x, found)
        return list(found)

    def take(self, tensor):
        options = {"max_version": (1, 0)} if self.versioned else {}
        try:
            capsule = tensor.__dlpack__(**options)
        except TypeError:  # a producer from before DLPack 1.0
            capsule = tensor.__dlpack__()
        versioned = bool(capsule_is(capsule, NAMES[True]))
        pointer = c_void_p(capsule_pointer(capsule, NAMES[versioned]))
        x = self.make("from_dlpack" if versioned else "from_dlpack_legacy", self.context, pointer)
        rename_capsule(capsule, USED_NAMES[versioned])
        if self.device == CUDA:
            self.call("take_from_stream", self.context, c_void_p(LEGACY_STREAM))
        return x


class Offer:
    """An array as Python's DLPack protocol sees it."""

    def __init__(self, neap, x):
        self.neap, self.x = neap, x

    def __dlpack_device__(self):
        return self.neap.device, 0

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        versioned = self.neap.versioned and max_version is not None
        name = "to_dlpack" if versioned else "to_dlpack_legacy"
        tensor = self.neap.make(name, self.x, c_void_p(stream if stream and stream > 0 else None))
        return new_capsule(tensor, NAMES[versioned], None)


def address_of(tensor):
    return tensor.data_ptr() if hasattr(tensor, "data_ptr") else tensor.ctypes.data


def expect(found, expected):
    if found != expected:
        raise AssertionError(f"found {found}, but expected {expected}")


def check_there_and_back(neap, peer):
    matrix = neap.matrix("float32")
    x = neap.make("transpose", matrix, 0, None)
    tensor = peer.from_dlpack(Offer(neap, x))
    copies = neap.stats().copies
    expect(tensor.tolist(), [[0, 3], [1, 4], [2, 5]])
    expect(address_of(tensor), neap.make("data", x, None).value)
    # NumPy takes a legacy tensor to be read-only, and will not give it back as one.
    if not hasattr(tensor, "flags") or tensor.flags.writeable:
        tensor *= 10
        back = neap.take(tensor[1:])
        expect(neap.make("data", back, None).value, address_of(tensor[1:]))
        neap.add_in_place(back, 1)
        neap.call("sync", neap.context)
        expect(neap.stats().copies, copies)
        expect(tensor.tolist(), [[0, 30], [11, 41], [21, 51]])
        expect(neap.floats(matrix, 6), [0, 11, 21, 30, 41, 51])
        neap.c.neap_release(back)
    neap.c.neap_release(x)
    neap.c.neap_release(matrix)
    neap.call("sync", neap.context)
    expect(neap.stats().bytes_in_use, 24)
    del tensor
    gc.collect()
    neap.call("sync", neap.context)
    expect(neap.stats().bytes_in_use, 0)


def check_their_memory(neap, peer, where):
    tensor = peer.arange(12, dtype=peer.float32, **where).reshape(3, 4)
    x = neap.take(tensor[1:, ::2])
    expect(neap.c.neap_strides(x)[:2], [4, 2])
    neap.add_in_place(x, 100)
    neap.call("sync", neap.context)
    expect(neap.stats().bytes_in_use, 0)
    expect(tensor.tolist(), [[0, 1, 2, 3], [104, 5, 106, 7], [108, 9, 110, 11]])
    del tensor
    gc.collect()
    expect(neap.floats(x, 4), [104, 106, 108, 110])
    neap.c.neap_release(x)


def check_types(neap, peer, where):
    for name in DTYPES:
        if not hasattr(peer, name):
            continue
        x = neap.matrix(name)
        expect(peer.from_dlpack(Offer(neap, x)).dtype, getattr(peer, name))
        theirs = neap.take(peer.empty(2, dtype=getattr(peer, name), **where))
        expect(DTYPES[neap.c.neap_dtype_of(theirs)], name)


def find_peers():
    for name in ("numpy", "torch"):
        try:
            peer = importlib.import_module(name)
        except ImportError:
            print(f"skipped: {name} is not installed")
            continue
        yield peer, CPU, {}
        if name == "torch" and peer.cuda.is_available():
            yield peer, CUDA, {"device": "cuda"}
        elif name == "torch":
            print("skipped: torch finds no GPU")


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    peers = list(find_peers())
    for peer, device, where in peers:
        for versioned in (True, False):
            neap = Neap(sys.argv[1], device, versioned)
            check_there_and_back(neap, peer)
            check_their_memory(neap, peer, where)
            check_types(neap, peer, where)
            neap.c.neap_close(neap.context)
            form = "versioned where it can" if versioned else "legacy"
            print(f"ok: {peer.__name__} {peer.__version__} on {where.get('device', 'cpu')}, {form}")
    if not peers:
        sys.exit("there is nothing to exchange arrays with")


if __name__ == "__main__":
    main()
