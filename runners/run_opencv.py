"""Usage: run_opencv.py MODEL INPUTS.npz OUTPUTS.npz"""

import sys

import cv2
import numpy


def main(model: str, inputs: str, outputs: str) -> None:
    network = cv2.dnn.readNet(model)
    with numpy.load(inputs) as archive:
        for name in archive.files:
            array = archive[name]
            if cv2.getVersionMajor() < 5:  # It has no other type.
                array = array.astype("float32")
            if array.ndim == 3:  # Otherwise the last axis would be read as an image's channels.
                array = cv2.Mat(array, wrap_channels=False)
            network.setInput(array, name)
    layers = network.getUnconnectedOutLayersNames()
    numpy.savez(outputs, **{layer: result for layer, result in zip(layers, network.forward(layers))})


main(*sys.argv[1:])
