"""Numbers that hold one float for each network, in the lanes of the processor's vectors.

The functions in ``backprop.py`` read like backpropagation for one network, and train dozens. They
are run once on the stand-in numbers of this file. A stand-in computes nothing: it notes each
operation, and LLVM then turns the notes into machine code. The network's sizes are plain Python
numbers, so the code fits that network exactly.

Python's own ``for`` and ``if`` therefore act while the code is written. `each`, `as_long_as` and
`when` act while it runs, and what a loop changes must be a `Variable` or an item of a `View`.

Every operation acts on each lane alone and is never reordered. A network therefore gets the same
bits whichever lane it is in, however many lanes there are.

This file is compiler plumbing: nothing in it is needed to understand the training.
"""

import ctypes
import functools
import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager
from itertools import islice
from typing import Any

import numpy as np
from llvmlite import ir

from reroll.networks.machine import machine_code, register_lanes

INTEGER, FLOAT, DOUBLE = ir.IntType(64), ir.FloatType(), ir.DoubleType()
POINTER, INDEX = ir.PointerType(), ir.IntType(32)
FLAG = ir.IntType(8)
ITEMS = {np.dtype(np.float32): FLOAT, np.dtype(np.int64): INTEGER, np.dtype(np.uint8): FLAG}
SHORT_LOOP = 4  # Loops up to this length are written out, so their numbers stay in registers.

_compiling = threading.Lock()
_builder: Any = None  # It takes the notes, for the thread that holds the lock.


def _operator(on_floats: str, on_integers: str, *, swapped: bool = False) -> Callable[..., Any]:
    def operator(*operands: Any) -> "Value":
        a, b = _alike(*operands[:: -1 if swapped else 1])
        return Value(getattr(_builder, on_integers if a.type == INTEGER else on_floats)(a, b))

    return operator


def _comparison(sign: str) -> Callable[..., Any]:
    def compare(*operands: Any) -> "Value":
        a, b = _alike(*operands)
        truth, kind = _is(sign, Value(a), Value(b)), a.type
        return Value(_builder.select(truth, _converted(1, kind), _converted(0, kind)))

    return compare


class Value:
    """A whole number, or a vector of floats. A comparison gives 1 if it is true, and else 0."""

    def __init__(self, code: Any) -> None:
        self._code = code

    def read(self) -> Any:
        return self._code

    def __bool__(self) -> bool:
        raise TypeError("this is known only when the code runs: use `when`")

    __add__ = __radd__ = _operator("fadd", "add")
    __mul__ = __rmul__ = _operator("fmul", "mul")
    __sub__, __rsub__ = _operator("fsub", "sub"), _operator("fsub", "sub", swapped=True)
    __truediv__, __rshift__ = _operator("fdiv", ""), _operator("", "lshr")
    __and__, __or__, __xor__ = _operator("", "and_"), _operator("", "or_"), _operator("", "xor")
    __lt__, __gt__, __eq__, __ne__ = map(_comparison, ("<", ">", "==", "!="))  # type: ignore


class Variable(Value):
    """A value that can change."""

    def __init__(self, start: Any) -> None:
        (code,) = _alike(start)
        self._kind, self._place = code.type, _on_stack(code.type)
        self.set(start)

    def read(self) -> Any:
        return _builder.load(self._place, typ=self._kind)

    def set(self, value: Any) -> None:
        _builder.store(_converted(value, self._kind), self._place)


class View:
    """A place in an array. Each item is ``width`` floats, or one whole number."""

    def __init__(self, start: Any, item: Any = FLOAT, width: int = 1, stride: int = 0) -> None:
        self.start, self.item, self.width, self.stride = start, item, width, stride or width
        self.kind = item if isinstance(item, ir.IntType) else ir.VectorType(item, width)

    @property
    def zero(self) -> Value:
        return Value(_converted(0, self.kind))

    def wider(self, factor: int) -> "View":
        """Return a view in which this many neighbouring items are one."""
        return View(self.start, self.item, self.width * factor, self.stride * factor)

    def part(self, k: Any, parts: int) -> "View":
        """Return a view of the k-th of so many equal parts of each item."""
        width = self.width // parts
        return View(self.shifted(k * width).start, self.item, width, self.stride)

    def local(self, items: int) -> "View":
        """Return new items like these, which the compiler may keep in registers."""
        return View(_on_stack(ir.ArrayType(self.item, items * self.width)), self.item, self.width)

    def __add__(self, items: Any) -> "View":
        return self.shifted(items * self.stride)

    def shifted(self, numbers: Any) -> "View":
        """Return the view that starts this many single numbers further on."""
        if isinstance(numbers, int) and not numbers:
            return self
        offset = _converted(numbers, INTEGER)
        start = _builder.gep(self.start, [offset], inbounds=True, source_etype=self.item)
        return View(start, self.item, self.width, self.stride)

    def __getitem__(self, index: Any) -> Value:
        place = (self + index).start
        if self.item == FLAG:  # Another thread may set it.
            flag = _builder.load_atomic(place, "monotonic", 1, typ=self.item)
            return Value(_builder.zext(flag, INTEGER))
        return Value(_builder.load(place, align=4, typ=self.kind))

    def __setitem__(self, index: Any, value: Any) -> None:
        code = _converted(value, self.kind)
        if isinstance(code, ir.SelectInstr) and self.width >= register_lanes() == 8:
            # Or LLVM might store only the lanes that change, which AVX does very slowly on AMD.
            code = _built_in(f"arithmetic.fence.v{self.width}f32", code).read()
        _builder.store(code, (self + index).start, align=4)


def as_long_as(condition: Callable[[], Value]) -> Iterator[None]:
    """Make the body of a ``for`` statement into a ``while`` loop."""
    head, body, end = (_builder.append_basic_block() for _ in range(3))
    _builder.branch(head)
    _builder.position_at_end(head)
    _builder.cbranch(_is("!=", condition(), 0), body, end)
    _builder.position_at_end(body)
    yield
    _builder.branch(head)
    _builder.position_at_end(end)


def each(count: Any, unless: Callable[[], Any] = lambda: 0) -> Iterator[Any]:
    """Count as ``range`` does. A long loop ends early if ``unless()`` is not 0."""
    if isinstance(count, int) and count <= SHORT_LOOP:
        yield from range(count)
        return
    index = Variable(0)
    for _ in as_long_as(lambda: (index < count) & (unless() == 0)):
        yield Value(index.read())
        index.set(index + 1)


def when(condition: Value) -> AbstractContextManager:
    """Make the body of a ``with`` statement run only if a whole number is not 0."""
    return _builder.if_then(_is("!=", condition, 0))


def where(condition: Any, a: Any, b: Any) -> Value:
    """Return ``a`` where the condition is not 0, and ``b`` elsewhere."""
    return Value(_builder.select(_is("!=", condition, 0), *_alike(a, b)))


def larger(a: Any, b: Any) -> Value:
    """Return the larger number, or ``b`` if either is NaN."""
    return Value(_builder.select(_is(">", a, b), *_alike(a, b)))


def smaller(a: Any, b: Any) -> Value:
    """Return the smaller number, or ``b`` if either is NaN."""
    return Value(_builder.select(_is("<", a, b), *_alike(a, b)))


def fma(a: Any, b: Any, c: Any) -> Value:
    """Return a * b + c, with one instruction and one rounding."""
    operands = _alike(a, b, c)
    kind = operands[0].type
    return _built_in(f"fmuladd.v{kind.count}{kind.element.intrinsic_name}", *operands)


def add_to_exponent(a: Value, b: Value) -> Value:
    """Return a * 2 ** n, where n is the whole number in the low bits of ``b``."""
    kind = a.read().type
    bits = ir.VectorType(INDEX, kind.count)
    shifted = _builder.shl(_builder.bitcast(b.read(), bits), _constant(bits, 23))
    return Value(_builder.bitcast(_builder.add(_builder.bitcast(a.read(), bits), shifted), kind))


def count_positive(a: Value) -> Value:
    """Return the number of lanes that are above 0."""
    bits = _builder.bitcast(_is(">", a, 0), ir.IntType(a.read().type.count))
    return _built_in("ctpop.i64", _builder.zext(bits, INTEGER))


def lowest_bit(a: Value) -> Value:
    """Return the position of the lowest bit that is set."""
    return Value(_builder.cttz(a.read(), ir.IntType(1)(0)))


def double(a: Value) -> Value:
    """Return the same floats with 64 bits."""
    return Value(_converted(a, ir.VectorType(DOUBLE, a.read().type.count)))


def _built_in(name: str, *operands: Any) -> Value:
    kinds = [operand.type for operand in operands]
    function = _builder.module.declare_intrinsic(
        f"llvm.{name}", (), ir.FunctionType(kinds[0], kinds)
    )
    return Value(_builder.call(function, operands))


def _on_stack(kind: Any) -> Any:
    with _builder.goto_entry_block():
        place = _builder.alloca(kind)
    place.type, place.align = POINTER, 16
    return place


def _is(sign: str, *operands: Any) -> Any:
    a, b = _alike(*operands)
    return (_builder.icmp_signed if a.type == INTEGER else _builder.fcmp_ordered)(sign, a, b)


def _alike(*operands: Any) -> list:
    """Convert operands to the type of the widest."""
    operands = tuple(Value(o.read()) if isinstance(o, Value) else o for o in operands)
    kinds = [operand.read().type for operand in operands if isinstance(operand, Value)]
    kind = max(kinds, key=lambda kind: getattr(kind, "count", 0), default=INTEGER)
    return [_converted(operand, kind) for operand in operands]


def _converted(value: Any, kind: Any) -> Any:
    if not isinstance(value, Value):
        return _constant(kind, int(value) if kind == INTEGER else float(value))
    if (code := value.read()).type == kind:
        return code
    if code.type == INTEGER:
        return _repeated(_builder.sitofp(code, kind.element), kind.count)
    if code.type.element == kind.element:
        return _repeated(_builder.extract_element(code, INDEX(0)), kind.count)
    return (_builder.fpext if kind.element == DOUBLE else _builder.fptrunc)(code, kind)


def _repeated(number: Any, count: int) -> Any:
    one = _builder.insert_element(ir.VectorType(number.type, 1)(None), number, INDEX(0))
    return _builder.shuffle_vector(one, one, _constant(ir.VectorType(INDEX, count), 0))


_constant = functools.cache(ir.Constant)


def compiled(function: Callable[..., None]) -> Callable[..., None]:
    """Compile a function for each value of its first argument, when it is first called with it.

    The other arguments are named tuples of whole numbers and arrays. It sees those as a `Value`
    or a `View`, and it runs without the interpreter's lock.
    """

    def take_notes(settings: Hashable, tuples: tuple, dtypes: tuple) -> Any:
        global _builder
        kinds = [INTEGER if dtype is None else POINTER for dtype in dtypes]
        code = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), kinds), "run")
        code.attributes.alignstack = 64  # No vector on the stack may straddle two cache lines.
        code.attributes.add("nounwind")  # llvmlite writes the alignment only beside an attribute.
        _builder = ir.IRBuilder(code.append_basic_block())
        fields = (
            Value(argument) if dtype is None else View(argument, ITEMS[dtype])
            for argument, dtype in zip(code.args, dtypes, strict=True)
        )
        function(settings, *(kind._make(islice(fields, len(kind._fields))) for kind in tuples))
        _builder.ret_void()
        return code.module

    @functools.lru_cache(256)
    def compile_for(settings: Hashable, tuples: tuple, dtypes: tuple) -> Any:
        name = repr((function.__qualname__, settings, tuples, dtypes))
        engine = machine_code(name, lambda: take_notes(settings, tuples, dtypes))
        signature = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * len(dtypes))
        return engine, signature(engine.get_function_address("run"))

    @functools.wraps(function)
    def call(settings: Hashable, *tuples: tuple) -> None:
        fields = [field for fields in tuples for field in fields]
        words = [*map(_as_word, fields)]
        dtypes = tuple(f.dtype if isinstance(f, np.ndarray) else None for f in fields)
        with _compiling:
            _engine, run = compile_for(settings, tuple(map(type, tuples)), dtypes)
        run(*words)

    return call


def _as_word(field: Any) -> int:
    if not isinstance(field, np.ndarray):
        return int(field)
    if not field.flags.c_contiguous or field.dtype not in ITEMS:
        raise TypeError("compiled code needs contiguous arrays of float32, int64 or uint8")
    return field.ctypes.data
