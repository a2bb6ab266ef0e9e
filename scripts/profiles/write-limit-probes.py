"""Usage: write-limit-probes.py FOLDER

Writes each line of limit-probes.txt as a model with inputs, named after the line's number, for measure-runtime.mjs.
A line is an opset and a graph in ONNX text. Weights without values and inputs get random numbers.
"""

import re
import sys
from pathlib import Path

import numpy
import onnx

FREE_SIZE = 3
random = numpy.random.default_rng(0)


def with_values(weight: re.Match[str]) -> str:
    count = numpy.prod([int(size) for size in weight[1].split(",")])
    return f"{weight[0]} = {{{', '.join(f'{value:.3f}' for value in random.normal(size=count))}}}"


def input_for(declared: onnx.ValueInfoProto) -> numpy.ndarray:
    tensor = declared.type.tensor_type
    shape = [dim.dim_value or FREE_SIZE for dim in tensor.shape.dim]
    return random.normal(size=shape).astype(onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type))


def main(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for number, line in enumerate(Path(__file__).with_name("limit-probes.txt").read_text().splitlines(), 1):
        opset, graph = line.split(" ", 1)
        inputs, rest = graph.split("=>")
        rest = re.sub(r"(?:float|double)\[([\d,]+)\] \w+(?=[,>])", with_values, rest)
        model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}]> probe {inputs} => {rest}')
        onnx.save(onnx.shape_inference.infer_shapes(model), folder / f"{number}.onnx")
        numpy.savez(folder / f"{number}.inputs.npz", **{one.name: input_for(one) for one in model.graph.input})


main(Path(sys.argv[1]))
