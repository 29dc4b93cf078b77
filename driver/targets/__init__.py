"""The table of targets. Rows name their parts as `module:attribute`, and `load` imports them."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from tilehist.runtime.errors import Error

if TYPE_CHECKING:
    from tilehist.targets.base import Target


@dataclass(frozen=True)
class Row:
    target: str
    dialects: dict[str, str]
    passes: dict[str, str]
    runs_on_any_cpu: bool = False


_SHARED_DIALECTS = {"hist": "dialects.hist:HIST", "vec": "dialects.vec:VEC"}
_SHARED_PASSES = {
    "inline-tile-calls": "passes.hist.inline_tile_calls:InlineTileCallsPass",
    "hist-split-checks": "passes.hist.hist_split_checks:HistSplitChecksPass",
    "hist-canonicalize": "passes.hist.stock_passes:HistCanonicalizePass",
    "hist-choose": "passes.hist.hist_choose:HistChoosePass",
    "hist-expand": "passes.hist.hist_expand:HistExpandPass",
    "expand-hist-select": "passes.hist.hist_expand:ExpandHistSelectPass",
    "hist-cse": "passes.hist.stock_passes:HistCsePass",
    "hist-fuse": "passes.hist.hist_fuse:HistFusePass",
    "hist-legalize-map": "passes.hist.hist_legalize_map:HistLegalizeMapPass",
    "hist-bufferize": "passes.buffers.hist_bufferize:HistBufferizePass",
    "hist-stream": "passes.buffers.hist_stream:HistStreamPass",
    "record-cpu": "passes.cpu.record_cpu:RecordCpuPass",
    "add-c-entries": "passes.cpu.add_c_entries:AddCEntriesPass",
}

DEFAULT_TARGET = "host"

TARGETS = {
    "host": Row(
        "targets.host:HostTarget",
        {"avx": "dialects.avx:AVX"},
        {"convert-hist-to-host": "passes.host.convert_hist_to_host:ConvertHistToHostPass"},
        runs_on_any_cpu=True,
    ),
    "scalar": Row(
        "targets.scalar:ScalarTarget",
        {},
        {"convert-hist-to-scf": "passes.scalar.convert_hist_to_scf:ConvertHistToScfPass"},
        runs_on_any_cpu=True,
    ),
    "sve2": Row(
        "targets.sve2:Sve2Target",
        {"sve": "dialects.sve:SVE"},
        {"convert-hist-to-sve": "passes.sve.convert_hist_to_sve:ConvertHistToSvePass"},
    ),
    "ascend": Row(
        "targets.ascend:AscendTarget",
        {"ascend": "dialects.ascend:ASCEND"},
        {
            "convert-hist-to-ascend": (
                "passes.ascend.convert_hist_to_ascend:ConvertHistToAscendPass"
            ),
            "verify-ascend-limits": "passes.ascend.verify_ascend_limits:VerifyAscendLimitsPass",
        },
    ),
    "linx": Row(
        "targets.linx:LinxTarget",
        {"linx": "dialects.linx:LINX"},
        {
            "mark-radix-select": "passes.linx.kernels.mark_radix_select:MarkRadixSelectPass",
            "convert-hist-to-linx": "passes.linx.convert_hist_to_linx:ConvertHistToLinxPass",
            "forward-linx-tiles": "passes.linx.forward_linx_tiles:ForwardLinxTilesPass",
            "convert-scf-to-linx": "passes.linx.isel.convert_scf_to_linx:ConvertScfToLinxPass",
            "allocate-linx-tiles": "passes.linx.regalloc.allocate_linx_tiles:AllocateLinxTilesPass",
            "allocate-linx-scalars": (
                "passes.linx.regalloc.allocate_linx_scalars:AllocateLinxScalarsPass"
            ),
        },
    ),
}

DIALECTS = dict(ChainMap(*(row.dialects for row in reversed(TARGETS.values())), _SHARED_DIALECTS))
PASSES = dict(ChainMap(*(row.passes for row in reversed(TARGETS.values())), _SHARED_PASSES))


def on_demand(table: Mapping[str, str]) -> dict[str, Callable[[], Any]]:
    return {name: partial(load, part) for name, part in table.items()}


def load(part: str) -> Any:
    return resolve_name(f"tilehist.{part}")


def check_target(name: str) -> None:
    if name not in TARGETS:
        raise Error(f"unknown target {name!r}; choose one of: {', '.join(TARGETS)}")


def find_target(name: str) -> Target:
    check_target(name)
    return load(TARGETS[name].target)()
