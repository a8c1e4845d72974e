"""SIMD arithmetic for Numba intrinsics, written with Python's operators.

Numba's auto-vectoriser finds neither carry-save adders nor the sieve. The modules that use this one run
at compile time: their Python loops unroll, and each operator emits one LLVM instruction.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from episieve.jit.compiled import CPU_FEATURES

_FEATURES = set(CPU_FEATURES.split(","))
TERNARY_LOGIC = {"+avx512bw", "+avx512vl"} <= _FEATURES
BYTE_COMPRESSION = TERNARY_LOGIC and "+avx512vbmi2" in _FEATURES
VECTOR_BITS = 512 if TERNARY_LOGIC else 256 if "+avx2" in _FEATURES else 128
PERMUTABLE = {8: "llvm.x86.avx2.permd"} if VECTOR_BITS >= 256 else {}
PERMUTABLE |= {16: "llvm.x86.avx512.permvar.si.512"} if TERNARY_LOGIC else {}
ROUGH_ERROR = 2**-14
FIRST_WHERE_THIRD = 0xE4  # a truth table for `Value.ternary`; elsewhere it gives the second

I8, I16, I32, I64, F32 = ir.IntType(8), ir.IntType(16), ir.IntType(32), ir.IntType(64), ir.FloatType()


def _shaped(element: ir.Type, lanes: int) -> ir.Type:
    return ir.VectorType(element, lanes) if lanes else element


class Value:
    """A scalar or a vector. Scalars and Python numbers are broadcast when they meet a vector."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value) -> None:
        self.builder, self.value = builder, value
        self.lanes: int = getattr(value.type, "count", 0)
        self.element = value.type.element if self.lanes else value.type

    def _new(self, value: ir.Value) -> "Value":
        return Value(self.builder, value)

    def constant(self, number: Any) -> "Value":
        """A number, or a list with one for each lane, of this value's type."""
        if isinstance(number, list):
            return self._new(ir.Constant(ir.VectorType(self.element, len(number)), number))
        return self._new(ir.Constant(self.element, float(number) if self.element == F32 else number))

    def broadcast(self, lanes: int) -> "Value":
        if self.lanes == lanes:
            return self
        blank = ir.Constant(ir.VectorType(self.element, lanes), ir.Undefined)
        first = self.builder.insert_element(blank, self.value, I32(0))
        return self._new(
            self.builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(I32, lanes), None))
        )

    def part(self, start: int, lanes: int) -> "Value":
        return self.mixed(self, list(range(start, start + lanes)))

    def mixed(self, other: "Value", places: list[int]) -> "Value":
        """The lanes at some places of this vector and the other, laid end to end."""
        picked = ir.Constant(ir.VectorType(I32, len(places)), places)
        return self._new(self.builder.shuffle_vector(self.value, other.value, picked))

    def _with(self, *others: "Value | float") -> list[ir.Value]:
        values = [self, *(other if isinstance(other, Value) else self.constant(other) for other in others)]
        lanes = max(value.lanes for value in values)
        return [value.broadcast(lanes).value for value in values]

    def _arithmetic(self, name: str, other: "Value | float") -> "Value":
        if self.element == F32:
            return self._new(getattr(self.builder, "f" + name)(*self._with(other), flags=("contract",)))
        return self._new(getattr(self.builder, name)(*self._with(other)))

    def __add__(self, other: "Value | float") -> "Value":
        return self._arithmetic("add", other)

    def __sub__(self, other: "Value | float") -> "Value":
        return self._arithmetic("sub", other)

    def __mul__(self, other: "Value | float") -> "Value":
        return self._arithmetic("mul", other)

    def __truediv__(self, other: "Value | float") -> "Value":
        return self._arithmetic("div", other)

    def __and__(self, other: "Value | int") -> "Value":
        return self._arithmetic("and_", other)

    def __or__(self, other: "Value | int") -> "Value":
        return self._arithmetic("or_", other)

    def __xor__(self, other: "Value | int") -> "Value":
        return self._arithmetic("xor", other)

    def __lshift__(self, other: "Value | int") -> "Value":
        return self._arithmetic("shl", other)

    def __rshift__(self, other: "Value | int") -> "Value":
        return self._arithmetic("lshr", other)

    def _compare(self, operator: str, other: "Value | float") -> "Value":
        compare = self.builder.fcmp_ordered if self.element == F32 else self.builder.icmp_signed
        return self._new(compare(operator, *self._with(other)))

    def __lt__(self, other: "Value | float") -> "Value":
        return self._compare("<", other)

    def __gt__(self, other: "Value | float") -> "Value":
        return self._compare(">", other)

    def __ge__(self, other: "Value | float") -> "Value":
        return self._compare(">=", other)

    def equals(self, other: "Value | float") -> "Value":
        return self._compare("==", other)

    def where(self, condition: "Value", otherwise: "Value | float") -> "Value":
        chosen, other, flags = self._with(otherwise, condition)
        return self._new(self.builder.select(flags, chosen, other))

    def at_most(self, other: "Value | float") -> "Value":
        return self.where(self < other, other)

    def at_least(self, other: "Value | float") -> "Value":
        return self.where(self > other, other)

    def call(self, name: str, *others: ir.Value) -> "Value":
        """An LLVM intrinsic that returns this value's type."""
        arguments = [self.value, *others]
        kind = ir.FunctionType(self.value.type, [argument.type for argument in arguments])
        return self._new(
            self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), arguments)
        )

    def ternary(self, second: "Value", third: "Value", table: int) -> "Value":
        """Any function of three words' bits, by its truth table. Needs TERNARY_LOGIC."""
        name = f"llvm.x86.avx512.pternlog.q.{64 * self.lanes}"
        return self.call(name, second.value, third.value, I32(table))

    def set_bits(self) -> "Value":
        return self.call("llvm.ctpop.i64")

    def trailing_zeros(self) -> "Value":
        """Of words; 64 for an empty one."""
        return self.call(f"llvm.cttz.v{self.lanes}i64", ir.IntType(1)(0))

    def sqrt(self) -> "Value":
        return self.call(f"llvm.sqrt.v{self.lanes}f32" if self.lanes else "llvm.sqrt.f32")

    def over_roughly(self, divisor: "Value") -> "Value":
        """A quotient good to ROUGH_ERROR. Dividing 512 bits takes seven times as long as this."""
        if not divisor.lanes:  # lifted out of the loop
            return self * (divisor.constant(1) / divisor)
        if not TERNARY_LOGIC or divisor.lanes != 16:
            return self / divisor
        return self * divisor.call("llvm.x86.avx512.rcp14.ps.512", divisor.value, I16(-1))

    def at_most_by_bits(self, limit: "Value") -> "Value":
        """For a float limit that is not negative. Floats' bits then compare as integers, which is faster."""
        least = self.bit_pattern().at_most(limit.bit_pattern())
        return self._new(self.builder.bitcast(least.value, _shaped(F32, least.lanes)))

    def to_float(self) -> "Value":
        if self.element == F32:
            return self
        return self._new(self.builder.sitofp(self.value, _shaped(F32, self.lanes)))

    def to_integer(self) -> "Value":
        return self._new(self.builder.fptosi(self.value, _shaped(I32, self.lanes)))

    def resized(self, element: ir.IntType) -> "Value":
        """Unsigned integers at another width."""
        if element == self.element:
            return self
        resize = self.builder.zext if element.width > self.element.width else self.builder.trunc
        return self._new(resize(self.value, _shaped(element, self.lanes)))

    def sign_extended(self, element: ir.IntType) -> "Value":
        return self._new(self.builder.sext(self.value, _shaped(element, self.lanes)))

    def bit_pattern(self) -> "Value":
        return self._new(self.builder.bitcast(self.value, _shaped(I32, self.lanes)))

    def lane_mask(self) -> "Value":
        """A vector of conditions as the bits of one word."""
        return self._new(self.builder.bitcast(self.value, ir.IntType(self.lanes))).resized(I64)

    def permuted(self, places: "Value") -> "Value":
        """The int32 lanes at some places. Their number must be in PERMUTABLE."""
        return self.call(PERMUTABLE[self.lanes], places.value)

    def as_lanes(self) -> "Value":
        """A word's bits as a vector of conditions."""
        return self._new(self.builder.bitcast(self.value, ir.VectorType(ir.IntType(1), 64)))

    def compressed(self, mask: "Value") -> "Value":
        """The 64 bytes' lanes that a word's bits pick, moved to the front. Needs BYTE_COMPRESSION."""
        return self.call("llvm.x86.avx512.mask.compress.v64i8", self.value, mask.as_lanes().value)


def transposed(vectors: list[Value], unit: int) -> list[Value]:
    """Transpose the 8 x 8 squares that eight vectors of words make, in units of 1 or 8 bits."""
    vectors = list(vectors)
    for step in 4, 2, 1:
        shift = step * unit
        mask = sum(1 << bit for bit in range(64) if not bit & shift)
        for low in (k for k in range(8) if not k & step):
            first, second = vectors[low], vectors[low + step]
            if TERNARY_LOGIC:
                picks = first.constant(mask).broadcast(first.lanes)
                vectors[low] = first.ternary(second << shift, picks, FIRST_WHERE_THIRD)
                vectors[low + step] = (first >> shift).ternary(second, picks, FIRST_WHERE_THIRD)
            else:
                swap = (first >> shift ^ second) & mask
                vectors[low], vectors[low + step] = first ^ swap << shift, second ^ swap
    return vectors


class Memory:
    """An array at an address."""

    def __init__(self, address: Value, element: ir.Type) -> None:
        self.builder, self.element = address.builder, element
        self.base = self.builder.inttoptr(address.value, element.as_pointer())

    def _pointer(self, index: Value | int, kind: ir.Type) -> ir.Value:
        at = index.value if isinstance(index, Value) else I64(index)
        return self.builder.bitcast(self.builder.gep(self.base, [at]), kind.as_pointer())

    def load(self, index: Value | int, lanes: int = 0) -> Value:
        return Value(
            self.builder, self.builder.load(self._pointer(index, _shaped(self.element, lanes)), align=1)
        )

    def store(self, index: Value | int, value: Value) -> None:
        self.builder.store(value.value, self._pointer(index, value.value.type), align=1)

    def prefetch(self, index: Value | int, level: int = 1) -> None:
        """Ask for a line in the cache of that level. The index may lie outside the array."""
        arguments = [self._pointer(index, I8), I32(0), I32(4 - level), I32(1)]
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, kind, "llvm.prefetch.p0")
        self.builder.call(function, arguments)


def scratch(builder: ir.IRBuilder, element: ir.Type, size: int) -> Memory:
    """An array on the stack."""
    slot = cgutils.alloca_once(builder, ir.ArrayType(element, size))
    slot.align = 64
    address = builder.ptrtoint(slot, I64)
    # Only memory whose address has been seen elsewhere is touched by `forget_memory`.
    builder.asm(ir.FunctionType(ir.VoidType(), [I64]), "", "r", [address], side_effect=True)
    return Memory(Value(builder, address), element)


class Variable:
    """A value that changes from one turn of a loop to the next."""

    def __init__(self, initial: Value) -> None:
        self.builder = initial.builder
        self.slot = cgutils.alloca_once(self.builder, initial.value.type)
        self.set(initial)

    def get(self) -> Value:
        return Value(self.builder, self.builder.load(self.slot))

    def set(self, value: Value) -> None:
        self.builder.store(value.value, self.slot)


@contextmanager
def each_bit(mask: Value) -> Iterator[Value]:
    """A loop over the places of a word's set bits."""
    builder, rest = mask.builder, Variable(mask)
    with loop(mask.constant(0), mask.set_bits(), 1):
        bits = rest.get()
        rest.set(bits & bits - 1)
        yield Value(builder, builder.cttz(bits.value, ir.IntType(1)(1)))


@contextmanager
def loop(start: Value, stop: Value, step: int) -> Iterator[Value]:
    with cgutils.for_range_slice(start.builder, start.value, stop.value, I64(step)) as (index, _):
        yield Value(start.builder, index)


def forget_memory(builder: ir.IRBuilder) -> None:
    """Make LLVM load values again after this point, instead of keeping them from before it."""
    builder.asm(ir.FunctionType(ir.VoidType(), []), "", "~{memory}", [], side_effect=True)


def arguments_of(builder: ir.IRBuilder, packed: ir.Value) -> list[Value]:
    return [Value(builder, value) for value in cgutils.unpack_tuple(builder, packed)]


@intrinsic
def address_of(_: Any, array: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        return builder.ptrtoint(context.make_array(array)(context, builder, args[0]).data, I64)

    return types.int64(array), emit


@intrinsic
def prefetch(_: Any, address: Any, size: Any) -> Any:
    """Ask for so many bytes, which need not exist."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        start, length = (Value(builder, value) for value in args)
        with loop(length.constant(0), length, 64) as at:
            Memory(start, I8).prefetch(at, 2)

    return types.void(types.int64, types.int64), emit


@intrinsic
def call_native(_: Any, address: Any, arguments: Any) -> Any:
    """Call a function made by `compiled.native`. Its callers are compiled once for all its variants."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        kind = ir.FunctionType(I64, [I64] * len(arguments))
        return builder.call(
            builder.inttoptr(args[0], kind.as_pointer()), cgutils.unpack_tuple(builder, args[1])
        )

    return types.int64(types.int64, types.UniTuple(types.int64, len(arguments))), emit
