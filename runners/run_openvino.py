"""Usage: run_openvino.py MODEL INPUTS.npz OUTPUTS.npz [DEVICE]"""

import sys

import numpy
import openvino


def main(model: str, inputs: str, outputs: str, device: str = "CPU") -> None:
    # Many CPUs would otherwise compute in 16 bits, which needs a wider --runner-tolerance.
    settings = {"INFERENCE_PRECISION_HINT": "f32"} if device == "CPU" else {}
    compiled = openvino.Core().compile_model(model, device, settings)
    with numpy.load(inputs) as archive:
        results = compiled({name: archive[name] for name in archive.files})
    numpy.savez(outputs, *(results[port] for port in compiled.outputs))


main(*sys.argv[1:])
