"""The passes: plain functions from a case to the edits that might make it simpler."""

from ..draft import Pass
from . import blocks, deleting, headers, ir, registers, simplifying, surroundings

PREPARING: tuple[Pass, ...] = (
    surroundings.drop_functions,
    surroundings.drop_debug_info,
    ir.stub_ir,
    ir.drop_target,
    registers.number_compactly,
)
"""These make every later candidate cheaper, and let candidates share a process."""

CUTTING: tuple[Pass, ...] = (
    blocks.skip_blocks,
    deleting.delete_with_dependents,
    deleting.collapse,
    registers.fold_registers,
    blocks.merge_blocks,
    deleting.delete_but_keep_readers,
    simplifying.drop_operands,
    blocks.drop_edges,
)
"""These can remove much at once."""

POLISHING: tuple[Pass, ...] = (
    deleting.bypass,
    deleting.delete_but_keep_pressure,
    deleting.delete_but_keep_sources,
    simplifying.open_bundles,
    simplifying.constant_operands,
    simplifying.share_operands,
    simplifying.plain_opcodes,
    registers.drop_lanes,
    blocks.leave_loops,
    blocks.plain_blocks,
    surroundings.drop_flags,
)
"""These remove little, but may let the others go on."""

TIDYING: tuple[Pass, ...] = (
    headers.drop_keys,
    headers.drop_nested_keys,
    ir.drop_ir_words,
    simplifying.plain_flags,
    simplifying.plain_memory_operands,
    simplifying.drop_memory_operands,
    ir.drop_ir,
    simplifying.plain_constants,
    registers.lighten_ballast,
    ir.plain_name,
    registers.number_compactly,
)
