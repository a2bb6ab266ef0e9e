"""Rewrites the operator tables of ONNX Runtime's profiles: measure-onnxruntime.py PYTHON...

Each PYTHON is an interpreter that has one release of onnxruntime. Give every release that has a table, since each
table is stored as changes to the next newer one. The newest becomes the profile's own version, and the WebAssembly
build is the onnxruntime-web in node_modules. All other fields are kept. This script needs the onnx package.

conda-forge's builds export their kernel registry from 1.16 on. Older ones and the WebAssembly build are asked for
each kernel of the nearest registry, by loading a model of one node.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import onnx

from kernel_probes import loadable_kernels

HERE = Path(__file__).parent
PROFILES = HERE.parent.parent / "profiles"
OPEN_END = 2**31 - 1

Table = dict[str, dict[str, list[dict]]]

STANDARD: dict[tuple[str, str], list[onnx.defs.OpSchema]] = defaultdict(list)
for standard in onnx.defs.get_all_schemas_with_history():
    STANDARD[standard.domain, standard.name].append(standard)


def type_names(types: list[str]) -> set[str]:
    return {re.sub(r"(?<!_)tensor\((\w+)\)", r"\1", name).replace(" ", "") for name in types}


def standard_types(schemas: list[onnx.defs.OpSchema], variable: str) -> set[str]:
    ports = [port for schema in schemas for port in [*schema.inputs, *schema.outputs]]
    return type_names([name for port in ports if variable in (port.type_str, port.name) for name in port.types])


def row_of(kernel: dict, own_schemas: list[dict]) -> dict:
    """A kernel as a range with type sets. A type variable that takes all that the standard allows is left out."""
    start, end = kernel["range"]
    schemas = STANDARD[kernel["domain"], kernel["name"]]
    if end == OPEN_END:
        # A kernel without an end serves one version of its operator, and not the next.
        versions = [schema.since_version for schema in schemas] + [schema["since"] for schema in own_schemas]
        end = min((version - 1 for version in versions if version > start), default=None)
    served = [schema for schema in schemas if start <= schema.since_version <= (end or OPEN_END)]
    types = {variable: type_names(names) for variable, names in kernel["types"].items()}
    if not served:
        first = next((schema["firstVariable"] for schema in own_schemas if schema["since"] == start), None)
        return {"from": start, "to": end, "sets": {"": types[first]} if first in types else {}, "all": {}}
    allowed = {variable: standard_types(served, variable) for variable in types}
    sets = {variable: types[variable] & allowed[variable] for variable in types if allowed[variable]}
    return {"from": start, "to": end, "sets": sets, "all": allowed}


def join_types(rows: list[dict]) -> list[dict]:
    """Joins the kernels of one range that differ in one type variable only."""
    joined: list[dict] = []
    for row in rows:
        for other in joined:
            differing = [variable for variable in row["sets"] if row["sets"][variable] != other["sets"].get(variable)]
            is_alike = (row["from"], row["to"], row["sets"].keys()) == (other["from"], other["to"], other["sets"].keys())
            if is_alike and len(differing) <= 1:
                other["sets"].update({variable: other["sets"][variable] | row["sets"][variable] for variable in differing})
                break
        else:
            joined.append(row)
    return joined if len(joined) == len(rows) else join_types(joined)


def ranges_of(rows: list[dict]) -> list[dict]:
    """The rows as a profile writes them, with neighbouring ranges of equal types as one."""
    ranges: list[dict] = []
    for row in join_types(sorted(rows, key=lambda row: (row["from"], [sorted(row["sets"][name]) for name in sorted(row["sets"])]))):
        sets = {name: sorted(types) for name, types in sorted(row["sets"].items()) if types != row["all"].get(name)}
        types = {"types": sets[""]} if "" in sets else {"constraints": sets} if sets else {}
        before = next((one for one in ranges if one == {"from": one["from"], "to": row["from"] - 1, **types}), None)
        if before:
            before["to"] = row["to"]
        else:
            ranges.append({"from": row["from"], "to": row["to"], **types})
    return [{key: value for key, value in one.items() if value is not None} for one in ranges]


def table_of(registry: dict) -> Table:
    schemas, rows = defaultdict(list), defaultdict(list)
    for schema in registry["schemas"]:
        schemas[schema["domain"], schema["name"]].append(schema)
    for kernel in registry["kernels"]:
        key = (kernel["domain"], kernel["name"])
        if schemas[key] and not kernel["name"].startswith("Memcpy"):
            rows[key].append(row_of(kernel, schemas[key]))
    table: Table = defaultdict(dict)
    for domain, name in sorted(rows):
        table[domain or "ai.onnx"][name] = ranges_of(rows[domain, name])
    return table


def changes(newer: Table, older: Table) -> Table:
    """What turns the newer table into the older. An operator without ranges is removed."""
    result: Table = defaultdict(dict)
    for domain in sorted({*newer, *older}):
        for name in sorted({*newer.get(domain, {}), *older.get(domain, {})}):
            if (ranges := older.get(domain, {}).get(name, [])) != newer.get(domain, {}).get(name, []):
                result[domain][name] = ranges
    return result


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


def inlined_opsets(highest: int) -> dict[str, list[int]]:
    names = sorted(name for domain, name in STANDARD if not domain)
    usable = {name: [opset for opset in range(1, highest + 1) if has_usable_body(name, opset)] for name in names}
    return {name: opsets for name, opsets in usable.items() if opsets}


def update(name: str, change: Callable[[dict], None]) -> None:
    path = PROFILES / f"{name}.json"
    profile = json.loads(path.read_text())
    change(profile)
    path.write_text(json.dumps(profile))
    subprocess.run(["npx", "biome", "format", "--write", path], check=True)


def main(pythons: list[str]) -> None:
    found = [(json.loads(subprocess.check_output([python, HERE / "kernel-registry.py"])), python) for python in pythons]
    found.sort(key=lambda pair: [int(part) for part in pair[0]["version"].split(".")], reverse=True)
    registries: list[dict] = []
    for registry, python in found:
        is_exported = "kernels" in registry
        registries.append(registry if is_exported else loadable_kernels(registries[-1], [python, HERE / "load-models.py"]))
    tables = [table_of(registry) for registry in registries]
    wasm = loadable_kernels(registries[0], ["node", HERE / "load-models.mjs"])

    def change_native(profile: dict) -> None:
        for release in profile["releases"].values():
            release.pop("operators", None)
            release.pop("version", None)
        profile.update(version=registries[0]["version"], operators=tables[0])
        profile["inlinedOpsets"] = inlined_opsets(profile["opset"]["max"])
        for registry, newer, older in zip(registries[1:], tables, tables[1:]):
            release = registry["version"].rpartition(".")[0]
            profile["releases"][release].update(version=registry["version"], operators=changes(newer, older))

    update("onnxruntime", change_native)
    update("onnxruntime-wasm", lambda profile: profile.update(version=wasm["version"], operators=changes(tables[0], table_of(wasm))))


main(sys.argv[1:])
