"""What the scripts that take a folder of models share: the command line, and the inputs of a model."""

import json
from pathlib import Path

import numpy as np
import onnx

ROOT = Path(__file__).parent.parent
COMMAND = ROOT / json.loads((ROOT / "package.json").read_text())["bin"]["onnx-fn"]


def data_inputs(model):
    weights = {tensor.name for tensor in model.graph.initializer}
    return [value for value in model.graph.input if value.name not in weights]


def feeds_for(path, model):
    if (stored := path.with_suffix(".inputs.npz")).exists():
        return dict(np.load(stored))
    random = np.random.default_rng(0)
    return {
        value.name: random.random([dim.dim_value or 1 for dim in value.type.tensor_type.shape.dim]).astype(
            onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
        )
        for value in data_inputs(model)
    }


def shape_flags(model, feeds):
    free = [v.name for v in data_inputs(model) if not all(d.dim_value > 0 for d in v.type.tensor_type.shape.dim)]
    return [word for name in free for word in ("--shape", f"{name}={','.join(map(str, feeds[name].shape))}")]
