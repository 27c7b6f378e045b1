"""What two instructions that changed places are, and what lies around them."""

from ...model import PRE_RA, Instruction
from ...model.mir import parse_instruction
from ...model.target import traits_of
from ...model.trace import Stage
from .scene import Place, Region, Scene, Trigger

_IMAGE = frozenset({"mimg", "vimage", "vsample"})
_NOT_IMAGE_TO_LLVM = frozenset({"mubuf", "mtbuf", "smem"})
_HINTS = ("SCHED_BARRIER", "SCHED_GROUP_BARRIER", "IGLP_OPT")
_VMEM_BITS = 0x70
_NO_RESCHEDULING = (
    "-amdgpu-disable-unclustered-high-rp-reschedule",
    "-amdgpu-disable-clustered-low-occupancy-reschedule",
)
_NO_CLUSTERS = "-misched-cluster=false"
_FIRST_STAGES = (Stage.INITIAL, Stage.ILP, Stage.MEMORY_CLAUSE)


def _traits(instruction: Instruction) -> frozenset[str]:
    return frozenset().union(*(traits_of(part.opcode) for part in instruction.parts))


def _image_and_buffer(scene: Scene) -> Scene | None:
    return scene.made_opaque(
        image
        for region, *pair in scene.swapped_pairs()
        for image, other in (pair, pair[::-1])
        if _IMAGE & _traits(region[image]) and _NOT_IMAGE_TO_LLVM & _traits(region[other])
    )


def _exports(region: Region) -> list[Place]:
    """One alone forms no cluster."""
    places = [place for place, i in region.items() if "export" in _traits(i)]
    return places if len(places) > 1 else []


def _exports_between(scene: Scene) -> Scene | None:
    """An iterative strategy has no stage to switch off, and an earlier round may put them there."""
    is_iterative = scene.strategy.startswith("iterative") and scene.config.scheduler == PRE_RA
    return scene.made_opaque(
        place
        for region, *pair in scene.swapped_pairs()
        if is_iterative or any(min(pair) < place < max(pair) for place in _exports(region))
        for place in _exports(region)
    )


def _exports_rescheduled(scene: Scene) -> Scene | None:
    """A later stage may have found them between the two. The cure is to have no later stage."""
    has_exports = any(_exports(region) for region, _, _ in scene.swapped_pairs())
    if not has_exports or scene.config.scheduler != PRE_RA or scene.finding.stage in _FIRST_STAGES:
        return None
    flags = [flag for flag in _NO_RESCHEDULING if flag not in scene.config.flags]
    for flag in flags:
        scene = scene.with_flag(flag)
    return scene.made_opaque(scene.remat_candidates) or (scene if flags else None)


def _hint_in_region(scene: Scene) -> Scene | None:
    regions = (region for region, _, _ in scene.swapped_pairs())
    return scene.without(p for region in regions for p, i in region.items() if i.opcode in _HINTS)


def _cluster_across_barrier(scene: Scene) -> Scene | None:
    """Two loads or two stores on either side of it that share a register, such as their base."""

    def bases(part: Region) -> set[tuple[str, str]]:
        return {
            (kind, operand.plain)
            for bundle in part.values()
            for instruction in bundle.members or [bundle]
            for kind in _traits(instruction) & {"load", "store"}
            for operand in instruction.operands
            if not operand.is_def and not operand.is_implicit
            if operand.register or operand.text.startswith("%stack")
        }

    for region, _, barrier in () if _NO_CLUSTERS in scene.config.flags else scene.swapped_pairs():
        above = {place: i for place, i in region.items() if place < barrier}
        if bases(above) & bases({place: i for place, i in region.items() if place > barrier}):
            return scene.with_flag(_NO_CLUSTERS)
    return None


def _permute_under_vmem_mask(scene: Scene) -> Scene | None:
    return scene.made_opaque(
        crossing
        for region, crossing, barrier in scene.swapped_pairs()
        if _traits(region[crossing]) & {"ds", "load", "store"} == {"ds"}
        if any((operand.immediate or 0) & _VMEM_BITS for operand in region[barrier].operands[:1])
    )


def _candidate_crosses(scene: Scene) -> Scene | None:
    crossing = (place for _, place, barrier in scene.swapped_pairs() if place < barrier)
    return scene.made_opaque(place for place in crossing if place in scene.remat_candidates)


def _lds_dma_in_full_compile(scene: Scene) -> Scene | None:
    """It needs the IR, from which nothing can be taken out."""
    opcodes = [parse_instruction(code).opcode for code in scene.finding.evidence.instructions[:2]]
    is_dma = ["_LOAD_LDS_" in opcode for opcode in opcodes]
    is_store = any("_STORE_" in opcode and not opcode.startswith("DS_") for opcode in opcodes)
    return scene if scene.config.in_pipeline and any(is_dma) and is_store else None


TRIGGERS: dict[str, Trigger] = {
    "image-and-buffer-access": _image_and_buffer,
    "exports-between": _exports_between,
    "exports-rescheduled": _exports_rescheduled,
    "lds-dma-in-full-compile": _lds_dma_in_full_compile,
    "hint-in-region": _hint_in_region,
    "cluster-across-barrier": _cluster_across_barrier,
    "remat-candidate-above-barrier": _candidate_crosses,
    "permute-under-vmem-mask": _permute_under_vmem_mask,
}
