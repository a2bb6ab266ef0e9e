"""Prints the installed ONNX Runtime's version as JSON, with its CPU kernels and its schemas if it exports them."""

import json

import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as state

registry = {"version": onnxruntime.__version__}
if hasattr(state, "get_all_opkernel_def"):
    registry["kernels"] = [
        {"domain": kernel.domain, "name": kernel.op_name, "range": kernel.version_range, "types": kernel.type_constraints}
        for kernel in state.get_all_opkernel_def()
        if kernel.provider == "CPUExecutionProvider"
    ]
    registry["schemas"] = [
        {
            "domain": schema.domain,
            "name": schema.name,
            "since": schema.since_version,
            "firstVariable": next((port.typeStr for port in schema.inputs + schema.outputs), None),
        }
        for schema in state.get_all_operator_schema()
    ]
print(json.dumps(registry))
