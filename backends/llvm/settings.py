"""What LLVM is told about every function: its CPU, and how it is protected."""

from tilehist.runtime.cpus import Cpu

# What clang sets for -mbranch-protection=standard, and for -fcf-protection=full. Older CPUs run
# the added instructions as no-ops.
_PROTECTING_ATTRIBUTES = {
    "aarch64": {
        "branch-target-enforcement": "",
        "sign-return-address": "non-leaf",
        "sign-return-address-key": "a_key",
    }
}
# These mark the object. A linker protects a program only if all of its objects are marked.
_PROTECTING_FLAGS = {
    "aarch64": ("branch-target-enforcement", "sign-return-address"),
    "x86_64": ("cf-protection-branch", "cf-protection-return"),
}
_MERGE_BY_MINIMUM = 8


def settings(cpu: Cpu, hardened: bool) -> str:
    """The attribute group `#0`, and the module's flags."""
    attributes = {
        "target-cpu": cpu.baseline,
        "tune-cpu": cpu.tune,
        "target-features": cpu.feature_string,
        "no-builtin-memmove": "",
    }
    if "windows" not in cpu.triple:  # Windows always probes, through a function of its own.
        # A large frame touches each of its pages in turn, and so cannot skip the stack's guard.
        attributes["probe-stack"] = "inline-asm"
    flags: tuple[str, ...] = ()
    if hardened and "linux" in cpu.triple:
        attributes |= _PROTECTING_ATTRIBUTES.get(cpu.architecture, {})
        flags = _PROTECTING_FLAGS.get(cpu.architecture, ())
    group = " ".join(f'"{key}"="{value}"' for key, value in attributes.items())
    lines = [f"attributes #0 = {{ nounwind {'uwtable ' * hardened}{group} }}"]
    if flags:
        lines.append(f"!llvm.module.flags = !{{{', '.join(f'!{n}' for n in range(len(flags)))}}}")
    lines += (f'!{n} = !{{i32 {_MERGE_BY_MINIMUM}, !"{f}", i32 1}}' for n, f in enumerate(flags))
    return "\n".join(lines)
