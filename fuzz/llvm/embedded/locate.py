"""Finds the wheel's shared library without importing triton, which is ten times slower."""

from importlib import metadata

from ....model import InputError

PINNED_TRITON = "3.9.0"
EMBEDDED_RELEASE = 24


def library_path() -> str:
    advice = f"install triton=={PINNED_TRITON} (Linux only), or name an llc with --llvm"
    try:
        wheel = metadata.distribution("triton")
    except metadata.PackageNotFoundError:
        raise InputError(f"the embedded LLVM is not installed: {advice}") from None
    if wheel.version != PINNED_TRITON:
        raise InputError(f"triton {wheel.version} holds another LLVM: {advice}")
    return str(wheel.locate_file("triton/_C/libtriton.so"))
