"""Writes src/targets/profiles.generated.ts from a folder of support tables: generate-targets.py FOLDER

The folder holds one profile a runtime, in the form of docs/targets.md, and onnxruntime-releases.json.
A table gives one type for each operator. ONNX Runtime picks a CPU kernel by every type variable, so those
constraints come from the kernel registry of the installed onnxruntime, which must be the table's release.
"""

import json
import re
import sys
from pathlib import Path

import onnx
import onnxruntime
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_opkernel_def

OUTPUT = Path(__file__).parent.parent / "src" / "targets" / "profiles.generated.ts"
RELEASES = "onnxruntime-releases.json"
OPEN_END = 2**31 - 1


def has_usable_body(name: str, opset: int) -> bool:
    """ONNX Runtime inlines a fixed body only while no operator in it has changed since the body was written."""
    if not onnx.defs.has(name, opset):
        return False
    schema = onnx.defs.get_schema(name, opset)
    if schema.has_context_dependent_function:
        return min(schema.context_dependent_function_opset_versions) <= opset
    written = max((version for version in schema.function_opset_versions if version <= opset), default=None)
    if written is None:
        return False
    body = onnx.FunctionProto.FromString(schema.get_function_with_opset_version(written))
    return all(onnx.defs.get_schema(node.op_type, opset).since_version <= written for node in body.node)


def inlined_opsets() -> dict[str, list[int]]:
    schemas = onnx.defs.get_all_schemas_with_history()
    names = {s.name for s in schemas if not s.domain and (s.has_function or s.has_context_dependent_function)}
    opsets = range(1, onnx.defs.onnx_opset_version() + 1)
    return {name: [opset for opset in opsets if has_usable_body(name, opset)] for name in sorted(names)}


# What the tables leave to their caveats.
ONNXRUNTIME = {"loadsOlderOpsets": True, "domains": {"ai.onnx.ml": 5}}
CPU = {
    "computesAs": {"float16": "float"},
    "inlinedOpsets": inlined_opsets(),
    "attributes": dict.fromkeys(["GRU", "LSTM", "RNN"], {"layout": [0]}),
}
ACCELERATOR = {**ONNXRUNTIME, "fallback": "onnxruntime"}
TENSORRT_8 = {"typesAreIndicative": True, "computesAs": {"double": "float", "int64": "int32"}}
TRAITS = {
    "onnxruntime": {**ONNXRUNTIME, **CPU},
    **dict.fromkeys(["onnxruntime-cuda", "webgpu", "webnn", "coreml", "coreml-neuralnetwork", "nnapi"], ACCELERATOR),
    "tensorrt": {"typesAreIndicative": True, "computesAs": {"double": "float"}},
    "tensorrt-8.5": TENSORRT_8,
    "tensorrt-8.6": TENSORRT_8,
}

type_lists: dict[str, int] = {}


def type_list(types: list[str]) -> int:
    names = (re.sub(r"(?<!_)tensor\((\w+)\)", r"\1", name).replace(" ", "") for name in types)
    return type_lists.setdefault(" ".join(sorted(names)), len(type_lists))


def table_row(entry: dict) -> list:
    """[from, to, types], where 0 is an open end and what is unstated at the end is left out."""
    row = [entry["from"] or 0, entry["to"] or 0]
    return [*row, type_list(entry["types"])] if entry["types"] else row if any(row) else []


def registry_rows(domain: str, name: str, entries: list[dict], kernels: list) -> list[list]:
    """One row for each kernel, with the table's ends: an open range stops at the operator's next version."""
    rows = []
    for kernel in kernels:
        if (kernel.domain or "ai.onnx", kernel.op_name) == (domain, name):
            start, end = kernel.version_range
            if end == OPEN_END:
                end = next(entry["to"] or 0 for entry in reversed(entries) if entry["from"] <= start)
            rows.append([start, end, {variable: type_list(types) for variable, types in kernel.type_constraints.items()}])
    return merged(rows)


def merged(rows: list[list]) -> list[list]:
    """Joins the kernels of one range that differ in one type variable only."""
    result: list[list] = []
    for row in sorted(rows, key=lambda row: row[:2]):
        for other in result:
            differing = [variable for variable in row[2] if row[2][variable] != other[2].get(variable)]
            if row[:2] == other[:2] and row[2].keys() == other[2].keys() and len(differing) <= 1:
                for variable in differing:
                    lists = list(type_lists)
                    other[2][variable] = type_list(list({*lists[row[2][variable]].split(), *lists[other[2][variable]].split()}))
                break
        else:
            result.append(row)
    return result


def packed(table: dict) -> str:
    kernels = get_all_opkernel_def() if table["name"] == "onnxruntime" else []
    if kernels and onnxruntime.__version__ != table["version"]:
        raise SystemExit(f"needs onnxruntime {table['version']}, not {onnxruntime.__version__}")

    def rows(domain: str, name: str, entries: list[dict]) -> list[list]:
        if kernels and onnx.defs.has(name, "" if domain == "ai.onnx" else domain):
            return registry_rows(domain, name, entries, kernels)
        return [table_row(entry) for entry in entries]

    operators = {
        domain: {name: rows(domain, name, entries) for name, entries in named.items()}
        for domain, named in table["operators"].items()
    }
    return compact({**table, **TRAITS.get(table["name"], {}), "operators": operators})


def compact(value: object) -> str:
    return repr(json.dumps(value, separators=(",", ":")))


def main(folder: Path) -> None:
    tables = [json.loads(path.read_text()) for path in folder.glob("*.json") if path.name != RELEASES]
    profiles = [f"  {json.dumps(table['name'])}: {packed(table)}," for table in sorted(tables, key=lambda table: table["name"])]
    releases = {
        release["version"]: [release["opset"], release["mlOpset"], release["irVersion"]]
        for release in json.loads((folder / RELEASES).read_text())["releases"]
    }
    lines = [
        "// Generated by scripts/generate-targets.py. Do not edit.",
        "",
        f"export const TYPE_LISTS: readonly string[] = {json.dumps(list(type_lists))};",
        f"export const ONNXRUNTIME_RELEASES: string = {compact(releases)};",
        "export const PROFILES: Readonly<Record<string, string>> = {",
        *profiles,
        "};",
        "",
    ]
    OUTPUT.write_text("\n".join(lines))


main(Path(sys.argv[1]))
