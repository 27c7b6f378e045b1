"""Every use of the triton wheel's private ABI: mangled names, object layouts and flag bits.

All of it holds for the pinned wheel only; docs/embedded-llvm.md says how to move to another.
Only machine functions are freed, because each process that calls LLVM does one job and exits.
This file imports only the standard library, since the worker runs without site-packages.
"""

import ctypes
import struct
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, NoReturn

_Pointer = ctypes.c_void_p
_OBJECT_BYTES = 1 << 14  # Larger than any object constructed here.
_ERROR_BUFFER_BYTES = 1 << 16
_STRING = "NSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
_LAYOUT_CALLBACK = f"12function_refIFSt8optionalI{_STRING}ENS_9StringRefE"
_MODULE_INFO_OFFSET = 32  # MachineModuleInfo inside its wrapper pass.
_DESCRIPTOR_OFFSET = 48  # Inside raw_fd_ostream.
_FIRST_FUNCTION_OFFSET = 32  # Inside Module.
_TRIPLE_OFFSET = 224  # Inside Module.
_DOCUMENTS_OFFSET = 80  # yaml::Input inside MIRParserImpl.
_NAME_TABLES_OFFSET = 952  # PerTargetMIParsingState inside MIRParserImpl.
_SUBTARGET_SLOT = 16  # TargetMachine::getSubtargetImpl in the virtual table.
_VERBOSE_ASM_OFFSET, _VERBOSE_ASM_BIT = 1417, 8  # MCTargetOptions::AsmVerbose in TargetMachine.
_HARDWARE_MODES = 5
_CLASSES_PER_MODE = 83
_ENCODING_FAMILIES = 15
_FEATURE_SET_BYTES = 56
_FEATURES_OFFSET = 256  # Inside MCSubtargetInfo.

_LEVELS = {f"-O{level}": level for level in range(4)}
_PASSES = {
    "liveintervals": ("15LiveIntervalsIDE", b"After Live Interval Analysis"),
    "machine-scheduler": ("18MachineSchedulerIDE", b"After Machine Instruction Scheduler"),
    "postmisched": ("22PostMachineSchedulerIDE", b"After PostRA Machine Instruction Scheduler"),
}
_OPCODE_FLAGS = {
    "variadic": 1, "pseudo": 3, "meta": 4, "return": 5, "call": 7, "barrier": 8, "terminator": 9,
    "branch": 10, "compare": 12, "load": 19, "store": 20, "fp-exception": 21, "side-effects": 24,
    "rematerializable": 29, "convergent": 36, "move-immediate": 13, "not-duplicable": 23,
}  # fmt: skip
_TARGET_FLAGS = {
    "salu": 0, "valu": 1, "vop1": 7, "vop2": 8, "vopc": 9, "vop3": 10, "vop3p": 12, "sdwa": 14,
    "dpp": 15, "trans": 16, "mubuf": 17, "mtbuf": 18, "smem": 19, "mimg": 20, "vimage": 21,
    "vsample": 22, "export": 23, "flat": 24, "ds": 25, "flat-global": 51, "mai": 54,
    "flat-scratch": 56, "atomic-no-return": 57, "atomic-return": 58, "wmma": 59, "swmmac": 63,
    "tensor-count": 38, "async-count": 41,
}  # fmt: skip
_CLASS_BANKS = {4: "vgpr", 8: "agpr", 12: "av", 16: "sgpr"}
_PRESSURE_SETS = ("sgpr", "agpr", "vgpr")
_INVALID_TIMING, _VARIABLE_TIMING = 0x1FFF, 0x1FFE
# What AMDGPUGenSubtargetInfo::resolveSchedClass asks about an instruction of each variable class,
# and the classes that it answers with. A CPU defines only one of the pairs for "fp4-inputs".
_TIMING_VARIANTS = {
    35: ("copy", (79, 80, 81)),
    36: ("reads-vgpr", (82, 83)),
    **dict.fromkeys((39, 56), ("8-bit-input", (84, 85))),
    **dict.fromkeys((54, 55), ("8-bit-input", (85, 86))),
    **dict.fromkeys((67, 68), ("fp4-inputs", (88, 87, 89, 90))),
}


class _Returned(ctypes.Structure):
    """Large enough to come back through a hidden pointer, as C++ objects do."""

    _fields_ = (("words", ctypes.c_uint64 * 4),)


class _StringRef(ctypes.Structure):
    """For one that no longer fits the registers, and so goes on the stack whole."""

    _fields_ = (("text", ctypes.c_char_p), ("length", ctypes.c_size_t))


class Refusal(Exception):
    """Of the input, by LLVM, which has printed why."""


def _read(layout: str, address: int) -> tuple[int, ...]:
    layout = "<" + layout
    return struct.unpack(layout, ctypes.string_at(address, struct.calcsize(layout)))


def _pointer_at(address: int) -> int:
    return _read("Q", address)[0]


def _text_at(address: int) -> str:
    return ctypes.string_at(address).decode()


def _feature_set(address: int) -> int:
    return int.from_bytes(ctypes.string_at(address, _FEATURE_SET_BYTES), "little")


def _names_of_bits(bits: int, names: dict[str, int]) -> list[str]:
    return [name for name, bit in names.items() if bits >> bit & 1]


def _complain(message: str) -> NoReturn:
    print(f"error: {message}", file=sys.stderr, flush=True)
    raise Refusal(message)


class Library:
    """The loaded LLVM, with the AMDGPU target and llc's code generation flags registered."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.symbols = ctypes.CDLL(path)
        self._calloc = ctypes.CDLL(None).calloc
        self._calloc.restype = _Pointer
        for part in ("TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"):
            self.symbols[f"LLVMInitializeAMDGPU{part}"]()
        self.construct("7codegen20RegisterCodeGenFlagsC1Ev")
        # Besides naming the pass, this flushes the buffered trace when LLVM aborts.
        self.symbols.LLVMEnablePrettyStackTrace()
        self.outs: int = self.call("4outsEv")
        self.errs: int = self.call("4errsEv")
        self._error_buffer = self.allocate(spare=_ERROR_BUFFER_BYTES)
        self._level = 2

    def call(self, name: str, *arguments: object, returns: Any = _Pointer) -> Any:
        """Call a function of namespace llvm; a leading K marks a const member."""
        prefix, name = ("_ZNK4llvm", name[1:]) if name[0] == "K" else ("_ZN4llvm", name)
        function = getattr(self.symbols, prefix + name)
        function.restype = returns
        return function(*[_Pointer(a) if isinstance(a, int) else a for a in arguments])

    def call_for_object(self, name: str, *arguments: object) -> list[int]:
        """The first words of the C++ object that the function returns."""
        return list(self.call(name, *arguments, returns=_Returned).words)

    def allocate(self, content: bytes = b"", spare: int = _OBJECT_BYTES) -> int:
        address = self._calloc(1, ctypes.c_size_t(len(content) + spare))
        ctypes.memmove(address, content, len(content))
        return address

    def record(self, *words: int) -> int:
        return self.allocate(struct.pack(f"{len(words)}Q", *words), 64)

    def construct(self, name: str, *arguments: object) -> int:
        address = self.allocate()
        self.call(name, address, *arguments)
        return address

    def triple(self, name: str, address: int = 0) -> int:
        """A new one, or one in place of that at the address."""
        c_string_then_empty = 3 | 1 << 8
        twine = self.record(self.allocate(name.encode(), 1), 0, 0, 0, c_string_then_empty)
        self.call("6TripleC1ERKNS_5TwineE", address := address or self.allocate(), twine)
        return address

    def target_machine(self, triple: str) -> int:
        """For the CPU, the features and the level in the options."""
        machine, failed, *_ = self.call_for_object(
            "7codegen28createTargetMachineForTripleERKNS_6TripleENS_15CodeGenOptLevelE",
            *(self.triple(triple), self._level),
        )
        if failed & 1:
            _complain(f"no target for {triple}")
        return machine

    def buffer(self, content: bytes) -> int:
        name = b"<stdin>"
        return self.call_for_object(
            "12MemoryBuffer12getMemBufferENS_9StringRefES1_b",
            *(self.allocate(content, 1), len(content), self.allocate(name, 1), len(name), True),
        )[0]

    def set_data_layout(self, module: int, triple: str) -> None:
        layout, length, *_ = self.call_for_object(
            "K6Triple17computeDataLayoutB5cxx11ENS_9StringRefE", self.triple(triple), b"", 0
        )
        self.call("6Module13setDataLayoutENS_9StringRefE", module, layout, length)

    def set_options(self, flags: Sequence[str]) -> bool:
        """False for an unknown flag or a malformed value, after LLVM has printed which."""
        # The option `-O` is llc's own.
        self._level = [2, *(_LEVELS[flag] for flag in flags if flag in _LEVELS)][-1]
        flags = [flag for flag in flags if flag not in _LEVELS]
        argv = (ctypes.c_char_p * (len(flags) + 1))(b"llc", *(flag.encode() for flag in flags))
        return self.call(
            "2cl23ParseCommandLineOptionsEiPKPKcNS_9StringRefEPNS_11raw_ostreamE"
            "PNS_3vfs10FileSystemES2_b",
            *(len(argv), argv, b"", 0, self.errs, 0, 0, 0),
            returns=ctypes.c_bool,
        )

    def option_text(self, getter: str) -> tuple[int, int]:
        """The address and the length of a string option of code generation."""
        string = self.construct(f"7codegen{getter}B5cxx11Ev")
        address, length = _read("QQ", string)
        return address, length

    def log_to(self, descriptor: int) -> None:
        ctypes.c_int.from_address(self.errs + _DESCRIPTOR_OFFSET).value = descriptor

    @contextmanager
    def buffered_errors(self) -> Iterator[None]:
        """Unbuffered, a trace takes twenty times as long. A crash flushes only inside a pass."""
        set_buffer = "11raw_ostream16SetBufferAndModeEPcmNS0_10BufferKindE"
        unbuffered, external = 0, 2
        self.call(set_buffer, self.errs, self._error_buffer, _ERROR_BUFFER_BYTES, external)
        yield
        self.flush()
        self.call(set_buffer, self.errs, 0, 0, unbuffered)

    def flush(self) -> None:
        for stream in (self.outs, self.errs):
            start, _, cursor = _read("QQQ", stream + 16)
            if cursor != start:
                self.call("11raw_ostream14flush_nonemptyEv", stream)


class Pipeline:
    """What `llc -run-pass=... -verify-machineinstrs` builds.

    Unlike llc it reads, schedules, prints and frees one function at a time. A crash then loses
    only that one, and the next takes over memory that is already mapped.
    """

    def __init__(
        self, llvm: Library, triple: str, text: bytes, first: bytes, passes: Sequence[str],
        earlier: "Pipeline | None",
    ) -> None:  # fmt: skip
        """`first` names the first function. `earlier` gives up its parser's tables of names, which
        are the same for all CPUs, and take longer to build than a small module takes to run.
        """
        self._llvm = llvm
        machine = llvm.target_machine(triple)
        self._context = llvm.construct("11LLVMContextC1Ev")
        parser, self._module = _read_mir_head(llvm, self._context, text)
        self._parser = _pointer_at(parser)
        self._unvisited = llvm.record(_pointer_at(self._module + _FIRST_FUNCTION_OFFSET))
        self._has_read = False
        llvm.set_data_layout(self._module, triple)
        if earlier:
            self._take_name_tables(earlier, machine, first)
        self._passes = llvm.construct("6legacy19FunctionPassManagerC1EPNS_6ModuleE", self._module)
        self._add(
            llvm.construct(
                "16TargetPassConfigC1ERNS_13TargetMachineERNS_6legacy15PassManagerBaseE",
                *(machine, self._passes),
            )
        )
        wrapper = llvm.construct("28MachineModuleInfoWrapperPassC1EPKNS_13TargetMachineE", machine)
        self._add(wrapper)
        self._module_info = wrapper + _MODULE_INFO_OFFSET
        for name in passes:
            self._add_verified(*_PASSES[name])
        llvm.call("6legacy19FunctionPassManager16doInitializationEv", self._passes)

    def number_scopes(self, names: Sequence[bytes]) -> None:
        """A fence has its scope as a number, and llc reads all names before a pass adds its own."""
        for name in names:
            query = "11LLVMContext22getOrInsertSyncScopeIDENS_9StringRefE"
            self._llvm.call(query, self._context, name, len(name))

    def read_next(self) -> None:
        ask = partial(self._llvm.call, returns=ctypes.c_bool)
        documents = self._parser + _DOCUMENTS_OFFSET
        if self._has_read:
            ask("4yaml5Input12nextDocumentEv", documents)
            if not ask("4yaml5Input18setCurrentDocumentEv", documents):
                raise Refusal("invalid YAML")
        self._has_read = True
        if ask(
            "13MIRParserImpl20parseMachineFunctionERNS_6ModuleERNS_17MachineModuleInfoE"
            "PNS_15AnalysisManagerIS1_JEEERNS_14ilist_iteratorINS_12ilist_detail12node_options"
            "INS_8FunctionELb1ELb0EvLb0EvEELb0ELb0EEE",
            *(self._parser, self._module, self._module_info, 0, self._unvisited),
        ):
            raise Refusal("invalid MIR")

    def schedule_and_print(self, name: bytes) -> None:
        llvm = self._llvm
        function = self._function(name)
        with llvm.buffered_errors():
            llvm.call("6legacy19FunctionPassManager3runERNS_8FunctionE", self._passes, function)
        scheduled = llvm.call(
            "K17MachineModuleInfo18getMachineFunctionERKNS_8FunctionE", self._module_info, function
        )
        llvm.call(
            "8printMIRERNS_11raw_ostreamERKNS_17MachineModuleInfoERKNS_15MachineFunctionE"
            "PKNS_10VirtRegMapE",
            *(llvm.outs, self._module_info, scheduled, 0),
        )
        llvm.call(
            "17MachineModuleInfo24deleteMachineFunctionForERNS_8FunctionE",
            *(self._module_info, function),
        )
        llvm.flush()

    def _function(self, name: bytes) -> int:
        query = "K6Module11getFunctionENS_9StringRefE"
        return self._llvm.call(query, self._module, name, len(name))

    def _take_name_tables(self, earlier: "Pipeline", machine: int, first: bytes) -> None:
        """The parser keeps them if their first word is the function's subtarget."""
        # Without IR, the parser makes up a function with no attributes, like the earlier one.
        function = self._function(first) or earlier._function(b"f")
        find = ctypes.CFUNCTYPE(_Pointer)(_pointer_at(_pointer_at(machine) + _SUBTARGET_SLOT))
        tables = _pointer_at(earlier._parser + _NAME_TABLES_OFFSET)
        _Pointer.from_address(tables).value = find(_Pointer(machine), _Pointer(function))
        _Pointer.from_address(self._parser + _NAME_TABLES_OFFSET).value = tables

    def _add(self, new_pass: int) -> None:
        self._llvm.call("6legacy19FunctionPassManager3addEPNS_4PassE", self._passes, new_pass)

    def _add_verified(self, identifier: str, banner: bytes) -> None:
        llvm = self._llvm
        pass_id = _Pointer.in_dll(llvm.symbols, "_ZN4llvm" + identifier)
        self._add(llvm.call("4Pass10createPassEPKv", pass_id))
        string = llvm.record(llvm.allocate(banner, 1), len(banner), len(banner))
        self._add(llvm.call(f"25createMachineVerifierPassERK{_STRING}", string))


def warmed_up(llvm: Library) -> Pipeline:
    """It has parsed a name of each kind, and scheduled nothing."""
    body = "bb.0:\n    undef %0.sub0:vreg_64 = COPY undef $vgpr0\n    S_ENDPGM 0"
    text = f"name: f\nbody: |\n  {body}\n"
    pipeline = Pipeline(llvm, "amdgcn-amd-amdhsa", text.encode(), b"f", (), None)
    pipeline.read_next()
    return pipeline


def _read_mir_head(llvm: Library, context: int, text: bytes) -> tuple[int, int]:
    """The parser, and the module that it has read."""
    no_callback = llvm.record()
    parser = llvm.call_for_object(
        "15createMIRParserESt10unique_ptrINS_12MemoryBufferESt14default_deleteIS1_EE"
        "RNS_11LLVMContextESt8functionIFvRNS_8FunctionEEE",
        *(llvm.record(llvm.buffer(text)), context, no_callback),
    )[0]
    keep_layout = llvm.symbols[
        f"_ZN4llvm{_LAYOUT_CALLBACK}S9_EE11callback_fnIZNS_9MIRParser13parseIRModuleESB_"
        "Ed_UlS9_S9_E_EES8_lS9_S9_"
    ]
    module = llvm.call_for_object(
        f"9MIRParser13parseIRModuleENS_{_LAYOUT_CALLBACK}SA_EEE", parser, keep_layout, 0
    )[0]
    if not module:
        raise Refusal("invalid IR")
    return parser, module


def _read_ir(llvm: Library, context: int, ir: bytes) -> int:
    module, message = _Pointer(), ctypes.c_char_p()
    inputs = _Pointer(context), _Pointer(llvm.buffer(ir))
    if llvm.symbols.LLVMParseIRInContext(*inputs, *map(ctypes.byref, (module, message))):
        _complain((message.value or b"").decode(errors="replace").replace("error: ", ""))
    return module.value or 0


def compile_module(llvm: Library, triple: str, text: bytes, is_mir: bool) -> None:
    """Run llc's pipeline as far as the options say, and print the result."""
    ask, context = partial(llvm.call, returns=ctypes.c_bool), llvm.construct("11LLVMContextC1Ev")
    parser, module = (
        _read_mir_head(llvm, context, text) if is_mir else (0, _read_ir(llvm, context, text))
    )
    llvm.triple(triple, module + _TRIPLE_OFFSET)
    llvm.set_data_layout(module, triple)
    if ask("12verifyModuleERKNS_6ModuleEPNS_11raw_ostreamEPb", module, llvm.errs, 0):
        _complain("input module cannot be verified")
    machine = llvm.target_machine(triple)
    ctypes.c_uint8.from_address(machine + _VERBOSE_ASM_OFFSET).value |= _VERBOSE_ASM_BIT
    cpu, features = (llvm.option_text(name) for name in ("9getCPUStr", "14getFeaturesStr"))
    llvm.call(
        "7codegen21setFunctionAttributesERNS_6ModuleENS_9StringRefES3_S3_",
        *(module, *cpu, *features, _StringRef()),
    )
    passes = llvm.construct("6legacy11PassManagerC1Ev")
    library = llvm.construct("28TargetLibraryInfoWrapperPassC1ERKNS_6TripleE", llvm.triple(triple))
    llvm.call("6legacy11PassManager3addEPNS_4PassE", passes, library)
    wrapper = llvm.construct("28MachineModuleInfoWrapperPassC1EPKNS_13TargetMachineE", machine)
    no_debug_file, assembly, skips_ir_verifier = 0, 0, True
    llvm.call(
        "24CodeGenTargetMachineImpl19addPassesToEmitFileERNS_6legacy15PassManagerBaseE"
        "RNS_17raw_pwrite_streamEPS4_NS_15CodeGenFileTypeEbPNS_28MachineModuleInfoWrapperPassE",
        *(machine, passes, llvm.outs, no_debug_file, assembly, skips_ir_verifier, wrapper),
    )
    read_all = "9MIRParser21parseMachineFunctionsERNS_6ModuleERNS_17MachineModuleInfoE"
    if parser and ask(read_all, parser, module, wrapper + _MODULE_INFO_OFFSET):
        raise Refusal("invalid MIR")
    with llvm.buffered_errors():
        llvm.call("6legacy11PassManager3runERNS_6ModuleE", passes, module)
        llvm.call("6legacy11PassManagerD1Ev", passes)  # Only this flushes the printer.


class TargetTables:
    """The AMDGPU tables that TableGen compiled into the wheel."""

    def __init__(self, llvm: Library) -> None:
        self._llvm = llvm
        self._target = llvm.call("14TargetRegistry7targetsEv")
        while _text_at(_pointer_at(self._target + 16)) != "amdgcn":
            self._target = _pointer_at(self._target)
        self._triple = llvm.triple("amdgcn-amd-amdhsa")
        self._instructions = self._create(64)
        self._registers = self._create(80, _Pointer(self._triple))
        self._descriptors, offsets, names, count = _read("QQQ16xI", self._instructions)
        self.opcode_names = [_text_at(names + offset) for offset in _read(f"{count}I", offsets)]

    @cached_property
    def classes(self) -> list[dict[str, Any]]:
        first, count = _read("QI", self._registers + 32)
        names = _pointer_at(self._registers + 80)
        rows = (_read("8xII6xB?26xB", first + 64 * index) for index in range(count))
        return [
            {
                "name": _text_at(names + name).lower(),
                "bits": bits,
                "bank": _CLASS_BANKS.get(flags & 28, "mixed"),
                "copy_cost": copy_cost,
                "allocatable": allocatable,
                **self._class_pressure(first + 64 * index),
            }
            for index, (name, bits, copy_cost, allocatable, flags) in enumerate(rows)
        ]

    def _class_pressure(self, address: int) -> dict[str, Any]:
        def ask(query: str) -> int:
            name = f"_ZNK4llvm21AMDGPUGenRegisterInfo{len(query)}{query}EPKNS_15MCRegisterClassE"
            return ctypes.CFUNCTYPE(_Pointer)(self._local_addresses[name])(None, _Pointer(address))

        sets = _read(f"{len(_PRESSURE_SETS) + 1}i", ask("getRegClassPressureSets"))
        return {
            "weight": _read("I", ask("getRegClassWeight"))[0],
            "pressure_sets": " ".join(_PRESSURE_SETS[index] for index in sets[: sets.index(-1)]),
        }

    def machine_model(self, subtarget: _Pointer) -> dict[str, Any] | None:
        """The resources and the timing classes; None for a CPU that describes none."""
        uses, writes, reads, model = _read("4Q", (subtarget.value or 0) + 200)
        resources, classes, resource_count, class_count = _read("QQII", model + 32)
        if not classes:
            return None

        def timing(number: int) -> dict[str, Any] | None:
            bits, read, use, write, read_count, use_count, write_count = _read(
                "4x5HBB", classes + 16 * number
            )
            micro_ops = bits & _INVALID_TIMING
            if micro_ops == _VARIABLE_TIMING:
                question, answers = _TIMING_VARIANTS[number]
                return {"question": question, "answers": [*filter(None, map(timing, answers))]}
            if micro_ops == _INVALID_TIMING or not (bits or write_count):
                return None
            return {
                "micro_ops": micro_ops,
                "resources": [_read("HH", uses + 6 * (use + n)) for n in range(use_count)],
                "latencies": [_read("h", writes + 4 * (write + n))[0] for n in range(write_count)],
                "advances": [_read("I4xi", reads + 12 * (read + n)) for n in range(read_count)],
            }

        units = [_read("Q8xi", resources + 32 * index) for index in range(resource_count)]
        return {
            "resources": [_text_at(name) for name, _ in units],
            "reserved": [index for index, (_, buffer) in enumerate(units) if index and not buffer],
            "timings": [timing(number) for number in range(class_count)],
        }

    def lds_granule(self, subtarget: _Pointer) -> int:
        """In bytes."""
        name = "19getLdsDwGranularityERKNS_15MCSubtargetInfoE"
        return 4 * self._local(name, ctypes.c_uint32)(subtarget)

    def opcode(self, number: int) -> dict[str, Any]:
        address = self._descriptors - 32 * number
        _, count, defs, _, timing, uses, clobbers, first, implicit, flags, target_flags = _read(
            "IHBBHBBHHQQ", address
        )
        after = self._descriptors + 32
        registers = [self._register(r) for r in _read(f"{uses + clobbers}H", after + 2 * implicit)]
        return {
            "defs": defs,
            "timing": timing,
            "traits": _names_of_bits(flags, _OPCODE_FLAGS)
            + _names_of_bits(target_flags, _TARGET_FLAGS),
            "implicit_uses": registers[:uses],
            "implicit_defs": registers[uses:],
            "operands": [self._operand(after + 6 * (first + index)) for index in range(count)],
        }

    def pseudo_opcodes(self, subtarget: _Pointer) -> Iterator[str]:
        """Those that have an encoding whose features the subtarget has."""
        compute = "_ZN4llvm9AMDGPU_MC24computeAvailableFeaturesERKNS_13FeatureBitsetE"
        result, features = self._llvm.allocate(), (subtarget.value or 0) + _FEATURES_OFFSET
        ctypes.CFUNCTYPE(_Pointer)(self._local_addresses[compute])(
            _Pointer(result), _Pointer(features)
        )
        available = _feature_set(result)
        for name, needs in self._needs_by_encoding.items():
            if any(not needed & ~available for needed in needs):
                yield name

    @cached_property
    def _needs_by_encoding(self) -> dict[str, set[int]]:
        table, count = "_ZZN4llvm9AMDGPU_MC23computeRequiredFeaturesEjE", len(self.opcode_names)
        sets = self._local_addresses[table + "14FeatureBitsets"]
        indices = _read(f"{count}H", self._local_addresses[table + "20RequiredFeaturesRefs"])
        needs = [_feature_set(sets + _FEATURE_SET_BYTES * index) for index in indices]
        encode = self._local("14getMCOpcodeGenEjNS0_9SubtargetE", ctypes.c_int32)
        return {
            name: {
                needs[number] | needs[real]
                for family in range(_ENCODING_FAMILIES)
                if 0 <= (real := encode(number, family)) < count
            }
            for number, name in enumerate(self.opcode_names)
            if encode(number, 0) >= 0 and "pseudo" in self.opcode(number)["traits"]
        }

    def agpr_form(self, number: int) -> int:
        return self._local("13getAGPRFormOpEj", ctypes.c_int32)(number)

    def operand_name_id(self, number: int, index: int) -> int:
        return self._local("17getOperandIdxNameEjs", ctypes.c_uint8)(number, index)

    def operand_finder(self) -> Callable[[int, int], int]:
        """Maps an opcode and an operand name's id to the operand's index, or to -1."""
        return self._local("18getNamedOperandIdxEjNS0_6OpNameE", ctypes.c_int16)

    def cpu_names(self) -> Iterator[str]:
        capacity, any_subarchitecture = 512, 0
        vector = self._llvm.record(self._llvm.allocate(), capacity << 32)
        self._llvm.call(
            "6AMDGPU23fillValidArchListAMDGCNERNS_15SmallVectorImplINS_9StringRefEEE"
            "NS_6Triple11SubArchTypeE",
            *(vector, any_subarchitecture),
        )
        items, count = _read("QI", vector)
        for index in range(count):
            yield ctypes.string_at(*_read("QQ", items + 16 * index)).decode()

    def subtarget(self, cpu: str, features: str) -> _Pointer:
        strings = [part for text in (cpu, features) for part in self._string_ref(text)]
        return _Pointer(self._create(88, _Pointer(self._triple), *strings))

    def has_feature(self, subtarget: _Pointer, feature: str) -> bool:
        return self._llvm.call(
            "K15MCSubtargetInfo13checkFeaturesENS_9StringRefE",
            *(subtarget, *self._string_ref("+" + feature)),
            returns=ctypes.c_bool,
        )

    def isa_info(self, subtarget: _Pointer, query: str, *arguments: int | bool) -> int:
        """Ask one of the functions in AMDGPU::IsaInfo."""
        types = "".join("b" if isinstance(argument, bool) else "j" for argument in arguments)
        name = f"7IsaInfo{len(query)}{query}ERKNS_15MCSubtargetInfoE{types}"
        return self._local(name, ctypes.c_uint32)(subtarget, *arguments)

    def _string_ref(self, text: str) -> tuple[_Pointer, ctypes.c_size_t]:
        return _Pointer(self._llvm.allocate(text.encode(), 1)), ctypes.c_size_t(len(text))

    def _create(self, factory_offset: int, *arguments: object) -> int:
        return ctypes.CFUNCTYPE(_Pointer)(_pointer_at(self._target + factory_offset))(*arguments)

    def _register(self, number: int) -> str:
        (name,) = _read("I", _pointer_at(self._registers + 8) + 24 * number)
        return "$" + _text_at(_pointer_at(self._registers + 72) + name).lower()

    def _operand(self, address: int) -> dict[str, Any]:
        register_class, flags, _, constraints = _read("hBBH", address)
        classes = [register_class]
        if flags & 1:
            by_mode = _pointer_at(self._instructions + 48) + 2 * register_class
            classes = [
                _read("h", by_mode + 2 * _CLASSES_PER_MODE * mode)[0]
                for mode in range(_HARDWARE_MODES)
            ]
        return {
            "classes": [self.classes[index]["name"] if index >= 0 else "" for index in classes],
            "tied_to": constraints >> 4 & 15 if constraints & 1 else None,
            "early_clobber": bool(constraints & 2),
        }

    @cached_property
    def _local_addresses(self) -> dict[str, int]:
        """The target's own functions are not exported, so they come from the symbol table."""
        listing = subprocess.check_output(["nm", "--defined-only", self._llvm.path], text=True)
        offsets = {row[19:]: int(row[:16], 16) for row in listing.splitlines()}
        anchor = ctypes.cast(self._llvm.symbols.LLVMEnablePrettyStackTrace, _Pointer).value or 0
        base = anchor - offsets["LLVMEnablePrettyStackTrace"]
        return {name: base + offset for name, offset in offsets.items()}

    def _local(self, name: str, returns: Any) -> Any:
        return ctypes.CFUNCTYPE(returns)(self._local_addresses["_ZN4llvm6AMDGPU" + name])
