"""Usage: run_onnxruntime.py MODEL INPUTS.npz OUTPUTS.npz [PROVIDER...]"""

import sys

import numpy
import onnxruntime


def main(model: str, inputs: str, outputs: str, *providers: str) -> None:
    session = onnxruntime.InferenceSession(model, providers=list(providers) or ["CPUExecutionProvider"])
    with numpy.load(inputs) as archive:
        results = session.run(None, {name: archive[name] for name in archive.files})
    numpy.savez(outputs, *results)


main(*sys.argv[1:])
