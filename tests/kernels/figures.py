"""Each kernel's figures as llc-22 prints them, read without gcnfuzz."""

import re
import subprocess


def in_assembly(file, cpu, flags):
    """By the comments and the kernels' metadata."""
    command = ["llc-22", f"-mcpu={cpu}", *flags, str(file), "-o", "-"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    code, _, metadata = text.partition(".amdgpu_metadata")
    keys = {"occupancy": "Occupancy", "vgprs": "NumVgprs", "agprs": "NumAgprs",
            "sgprs": "TotalNumSgprs", "scratch": "ScratchSize"}  # fmt: skip
    found = {}
    for kernel in metadata.split("\n  - .")[1:]:
        name = re.search(r"^    \.name: +(\S+)", kernel, re.M)[1]
        own = code.partition(f"Begin function {name}\n")[2].partition("Begin function")[0]
        found[name] = {k: int([*re.findall(rf"; {v}: (\d+)", own), 0][0]) for k, v in keys.items()}
        for bank in ("vgpr", "sgpr"):
            found[name][f"{bank}_spills"] = int(re.search(rf"{bank}_spill_count: (\d+)", kernel)[1])
    return found


def disagreements(checked, file, cpu, flag):
    """Of `check --flags=FLAG --against-flags=`, with the assembly and with what is worse."""
    rows = {row["function"]: row for row in checked if row["path"] == str(file)}
    new, old = (in_assembly(file, cpu, flags) for flags in ([flag], []))
    assert new
    for name in new:
        row = rows[name]
        if row["resources"] != {"new": new[name], "old": old[name]}:
            yield name, row["resources"], new[name], old[name]
        keeps = all(new[name][key] == old[name][key] for key in ("occupancy", "scratch"))
        is_as_short = row["costs"]["new"]["cycles"] < 1.1 * row["costs"]["old"]["cycles"]
        if keeps and is_as_short and row["standing"] == "worse":
            yield name, row["costs"]
