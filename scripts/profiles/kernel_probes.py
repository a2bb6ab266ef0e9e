"""Finds which kernels of a known registry another build of ONNX Runtime has, by loading models of one node."""

import base64
import json
import re
import subprocess
import sys
import tempfile

import onnx
from onnx import helper

OPEN_END = 2**31 - 1
# Any other error comes from our made-up attributes, or from an opset that the build lacks, and tells nothing.
NO_KERNEL = re.compile("Could not find an implementation|Failed to find kernel|No Op registered|not a registered function/op|is not supported in this build")
PREFERRED = ["tensor(float)", "tensor(int64)", "tensor(uint8)", "seq(tensor(float))"]
SETTINGS = {"INT": 1, "FLOAT": 1.0, "INTS": [1, 1], "FLOATS": [1.0], "STRING": "LEFT", "STRINGS": ["a"]}
NAMED_SETTINGS = {"equation": "i->i", "mode": "TF", "axis": 0}


def element_of(name: str) -> int:
    return onnx.TensorProto.DataType.Value(re.findall(r"\w+", name)[-1].upper())


def type_of(name: str) -> onnx.TypeProto:
    kind, _, inner = name[:-1].partition("(")
    if kind == "tensor":
        return helper.make_tensor_type_proto(element_of(name), None)
    if kind == "map":
        key, _, value = inner.partition(",")
        return helper.make_map_type_proto(element_of(key), type_of(value if "(" in value else f"tensor({value.strip()})"))
    return {"seq": helper.make_sequence_type_proto, "optional": helper.make_optional_type_proto}[kind](type_of(inner))


def model_of(node: onnx.NodeProto, types: dict[str, str], version: int) -> bytes:
    inputs = [helper.make_value_info(name, type_of(kind)) for name, kind in types.items()]
    graph = helper.make_graph([node], "probe", inputs, [onnx.ValueInfoProto(name=name) for name in node.output])
    imports = [helper.make_opsetid(domain, number) for domain, number in {"": 13, node.domain: version}.items()]
    return helper.make_model(graph, opset_imports=imports, ir_version=7).SerializeToString()


def control_flow_model(name: str, version: int) -> bytes:
    def body(inputs: dict[str, str], results: list[str]) -> onnx.GraphProto:
        nodes = [helper.make_node("Not" if source == "go" else "Neg", [source], [f"{source}_out"]) for source in results]
        declared = [helper.make_value_info(key, type_of(kind)) for key, kind in inputs.items()]
        return helper.make_graph(nodes, "body", declared, [onnx.ValueInfoProto(name=node.output[0]) for node in nodes])

    real, flag = "tensor(float)", "tensor(bool)"
    inputs, attributes = {
        "If": (["c"], {"then_branch": body({}, ["x"]), "else_branch": body({}, ["x"])}),
        "Loop": (["", "c", "x"], {"body": body({"i": "tensor(int64)", "go": flag, "s": real}, ["go", "s"])}),
        "Scan": (["x"], {"body": body({"s": real}, ["s"]), "num_scan_inputs": 1}),
    }[name]
    return model_of(helper.make_node(name, inputs, ["y"], **attributes), {"c": flag, "x": real}, version)


def standard_model(schema: onnx.defs.OpSchema, chosen: dict[str, str], varied: str | None) -> bytes:
    """The node has its required inputs, and the optional ones that have the varied type."""
    version = max(schema.since_version, 1 if schema.domain else 7)
    if schema.name in ("If", "Loop", "Scan"):
        return control_flow_model(schema.name, version)
    is_optional = lambda port: port.option == onnx.defs.OpSchema.FormalParameterOption.Optional
    given = [port for port in schema.inputs if not is_optional(port) or varied in (port.type_str, port.name) or port.name == "scales"]
    types = {port.name: chosen.get(port.type_str) or chosen.get(port.name) or preferred(port.types) for port in given}
    attributes = {
        name: NAMED_SETTINGS.get(name, SETTINGS.get(attribute.type.name))
        for name, attribute in schema.attributes.items()
        if attribute.required
    }
    output_type = chosen.get(schema.outputs[0].type_str, "")
    for name in {"to", "dtype"} & schema.attributes.keys():
        if output_type.startswith("tensor"):
            attributes[name] = element_of(output_type)
    inputs = [port.name if port.name in types else "" for port in schema.inputs]
    while inputs and not inputs[-1]:
        inputs.pop()
    outputs = [f"y{i}" for i in range(max(1, schema.min_output))]
    return model_of(helper.make_node(schema.name, inputs, outputs, domain=schema.domain, **attributes), types, version)


def preferred(types: list[str]) -> str:
    return next((name for name in PREFERRED if name in types), min(types))


def errors_of(models: list[bytes], command: list) -> tuple[str, list[str]]:
    """The runtime's version and its error for each model. It is started again after a model that ends it."""
    errors: list[str] = []
    while len(errors) < len(models):
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as printed:
            given.write(b"\n".join(map(base64.b64encode, models[len(errors) :])))
            given.seek(0)
            subprocess.run(command, stdin=given, stdout=printed, stderr=subprocess.DEVNULL)
            printed.seek(0)
            version, *lines = [json.loads(line) for line in printed if line.startswith(b'"')]
        errors += [*lines, "crash"]
    return version, errors[: len(models)]


def by_version(kernel: dict, registry: dict) -> list[tuple[dict, onnx.defs.OpSchema | None]]:
    """The kernel once for each version of the standard's operator that it serves."""
    start, end = kernel["range"]
    domain, name = kernel["domain"], kernel["name"]
    starts = sorted({one["since"] for one in registry["schemas"] if (one["domain"], one["name"]) == (domain, name)})
    served = [since for since in starts if start <= since <= (start if end == OPEN_END else end)]
    parts = []
    for since in served:
        last = min([end, *(later - 1 for later in starts if later > since)])
        schema = onnx.defs.get_schema(name, since, domain) if onnx.defs.has(name, since, domain) else None
        parts.append(({**kernel, "range": [since, last]}, schema))
    return parts


def loadable_kernels(registry: dict, command: list) -> dict:
    """`registry` without the kernels and types that the runtime behind `command` says it lacks."""
    kernels, probes = [], []
    for kernel, schema in (part for whole in registry["kernels"] for part in by_version(whole, registry)):
        types = {variable: list(names) for variable, names in kernel["types"].items()}
        kernel = {**kernel, "types": types}
        kernels.append(kernel)
        if not schema:
            node = helper.make_node(kernel["name"], ["x"], ["y"], domain=kernel["domain"])
            version = max(kernel["range"][0], 1 if kernel["domain"] else 7)
            probes.append((kernel, None, None, model_of(node, {"x": "tensor(float)"}, version)))
            continue
        usual = {variable: preferred(names) for variable, names in types.items()}
        probes.append((kernel, None, None, standard_model(schema, usual, None)))
        for variable, name in ((variable, name) for variable in types for name in types[variable]):
            if name != usual[variable] or any(port.type_str == variable for port in schema.inputs[schema.min_input :]):
                probes.append((kernel, variable, name, standard_model(schema, {**usual, variable: name}, variable)))
    models = list(dict.fromkeys(model for *_, model in probes))
    version, errors = errors_of(models, command)
    error_of = dict(zip(models, errors))
    for kernel, variable, name, model in probes:
        # Of an operator outside the standard we cannot write a right node, so only its name is asked for.
        if NO_KERNEL.search(error_of[model]) and (onnx.defs.has(kernel["name"], kernel["domain"]) or "registered" in error_of[model]):
            if variable:
                kernel["types"][variable].remove(name)
            else:
                kernel["isMissing"] = True
    print(f"{version}: {len(models)} models, {errors.count('')} load, {sum(map(bool, map(NO_KERNEL.search, errors)))} lack a kernel", file=sys.stderr)
    kept = [kernel for kernel in kernels if not kernel.get("isMissing") and all(kernel["types"].values())]
    return {**registry, "version": version, "kernels": kept}
