"""How long an instruction takes, and how long a reader waits for one of its results.

Follows `TargetSchedModel` in `TargetSchedule.cpp`, and `GCNSubtarget::adjustSchedDependency`.
"""

from collections.abc import Mapping

from ...mir import Operand
from ...target import MachineModel, RegisterClass, Timing, TimingChoice, subregister_lane_mask
from ..code.ops import Op, bank_of, is_read, operand_bytes

_DEFAULT_LOAD_LATENCY = 4
_FP4_FORMAT = 4
_FIRST_NARROW_FORMAT = 2
_WIDE_COPY_BYTES = 32
_SELECTS_HIGH, _SELECTS_HIGH_FOR_HIGH = 4, 8
_COUNTERS = ("$asynccnt", "$tensorcnt")
COUNTER_WAITS = ("S_WAIT_ASYNCCNT", "S_WAIT_TENSORCNT")


class Latencies:
    def __init__(self, machine: MachineModel, classes: Mapping[str, RegisterClass]) -> None:
        self._machine = machine
        self._classes = classes

    def timing(self, op: Op) -> Timing | None:
        timing = self._machine.timings[op.opcode.timing]
        if isinstance(timing, TimingChoice):
            return timing.answers[self._answer(op, timing.question)]
        return timing

    def of_instruction(self, op: Op) -> int:
        if op.name == "BUNDLE":
            members = self._members(op)
            return max(map(self.of_instruction, members), default=0) + max(len(members) - 1, 0)
        timing = self.timing(op)
        return max(timing.latencies, default=0) if timing else _default_latency(op)

    def of_dependence(self, writer: Op, written: int, reader: Op, read: int) -> int | None:
        """Between two operands. None if the reader takes only the half that is not written."""
        result, source = writer.operands[written], reader.operands[read]
        if source.register in _COUNTERS:
            if "lds-dma" not in writer.traits or reader.name not in COUNTER_WAITS:
                return 1
        if result.subregister and not result.lanes & self._packed_lane_mask(reader, read):
            return None
        if writer.name == "BUNDLE":
            return self._out_of_bundle(writer, result if result.is_virtual else source)
        if reader.name == "BUNDLE":
            return self._into_bundle(writer, reader, source)
        if not result.is_virtual and "$vcc_lo" not in (result.register, source.register):
            if not is_declared(writer, written) or not is_declared(reader, read):
                return 0
        return self.of_result(writer, written) - self._advance(writer, written, reader, read)

    def of_result(self, op: Op, index: int) -> int:
        latency = self._listed_latency(op, index)
        return _default_latency(op) if latency is None else latency

    def _listed_latency(self, op: Op, index: int) -> int | None:
        timing = self.timing(op)
        number = sum(operand.is_def for operand in op.operands[:index])
        return timing.latencies[number] if timing and number < len(timing.latencies) else None

    def _advance(self, writer: Op, written: int, reader: Op, read: int) -> int:
        timing = self.timing(reader)
        if not timing or not timing.advances:
            return 0
        latency = self._listed_latency(writer, written)
        number = sum(bool(o.register) and is_read(o) for o in reader.operands[:read])
        return 0 if latency is None else min(timing.advances.get(number, 0), latency)

    def _answer(self, op: Op, question: str) -> int:
        if question == "copy":
            if bank_of(op.operands[0], self._classes) == "sgpr":
                return 2
            return int(operand_bytes(op.operands[0], self._classes) > _WIDE_COPY_BYTES)
        if question == "reads-vgpr":
            source = op.operands[1]
            return int(not source.register or bank_of(source, self._classes) != "vgpr")
        if question == "8-bit-input":
            return int(min(op.number("cbsz"), op.number("blgp")) >= _FIRST_NARROW_FORMAT)
        return int(not op.number("matrix_a_fmt") == op.number("matrix_b_fmt") == _FP4_FORMAT)

    def _packed_lane_mask(self, op: Op, index: int) -> int:
        """The half of an input that a packed operation selects for both results, or else all."""
        if "vop3p" not in op.traits or not op.traits.isdisjoint(("wmma", "swmmac")):
            return -1
        slots = op.opcode.operands
        modifiers = op.named(f"{slots[index].name}_modifiers") if index < len(slots) else None
        if not modifiers:
            return -1
        bits = modifiers.immediate or 0
        is_high, is_high_for_high = bool(bits & _SELECTS_HIGH), bool(bits & _SELECTS_HIGH_FOR_HIGH)
        if not (is_high_for_high if "_MIX" in op.name else is_high == is_high_for_high):
            return -1
        is_wide = operand_bytes(op.operands[index], self._classes) > 4
        halves = ("sub0", "sub1") if is_wide else ("lo16", "hi16")
        return subregister_lane_mask(halves[is_high]) or -1

    def _members(self, bundle: Op) -> list[Op]:
        members = (Op(member, self._classes) for member in bundle.instruction.members)
        return [member for member in members if "meta" not in member.traits]

    def _out_of_bundle(self, bundle: Op, register: Operand) -> int:
        latency = 0
        for member in self._members(bundle):
            writes = any(o.is_def and _shares_register(o, register) for o in member.operands)
            latency = self.of_instruction(member) if writes else max(latency - 1, 0)
        return latency

    def _into_bundle(self, writer: Op, bundle: Op, register: Operand) -> int:
        latency = self.of_instruction(writer)
        for member in self._members(bundle):
            if any(not o.is_def and _shares_register(o, register) for o in member.operands):
                break
            latency = max(latency - 1, 0)
        return latency


def is_declared(op: Op, index: int) -> bool:
    """Whether the opcode has the operand, as opposed to one added to keep liveness right."""
    operand = op.operands[index]
    implicit = op.opcode.implicit_defs if operand.is_def else op.opcode.implicit_uses
    return index < len(op.opcode.operands) or operand.register in implicit


def _shares_register(one: Operand, other: Operand) -> bool:
    return one.unit == other.unit and (one.is_virtual or bool(one.lanes & other.lanes))


def _default_latency(op: Op) -> int:
    if "transient" in op.traits:
        return 0
    return _DEFAULT_LOAD_LATENCY if "load" in op.traits else 1
