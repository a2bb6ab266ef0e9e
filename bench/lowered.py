"""Measures what fitting models to a target costs: nodes, file size, and CPU time in ONNX Runtime.

python bench/lowered.py TARGET FOLDER... [--only REGEX]

A model runs on the arrays in NAME.inputs.npz, or else on random ones with every free size 1.
"""

import argparse
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import onnx
import onnxruntime
from model_inputs import COMMAND, feeds_for, shape_flags

SECONDS_PER_MODEL = 0.3


def shortest_time(path, feeds):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    times = []
    while len(times) < 5 or sum(times) < SECONDS_PER_MODEL:
        start = time.process_time()
        session.run(None, feeds)
        times.append(time.process_time() - start)
    return min(times)


def measure(path, feeds):
    """The nodes but Constants, the bytes with external data, and the seconds."""
    model = onnx.load(path)
    return sum(node.op_type != "Constant" for node in model.graph.node), model.ByteSize(), shortest_time(path, feeds)


def compare(path, target, lowered):
    model = onnx.load(path, load_external_data=False)
    feeds = feeds_for(path, model)
    command = ["node", COMMAND, "expand", path, "--target", target, *shape_flags(model, feeds), "-o", lowered]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        print(f"| {path.stem} | refused: {done.stderr.splitlines()[0]} | | | | |")
        return None
    before, after = measure(path, feeds), measure(lowered, feeds)
    ratios = [new / old for old, new in zip(before, after)]
    notes = (done.stdout + done.stderr).count("costly-lowering")
    print(
        f"| {path.stem} | {before[0]} -> {after[0]} | {ratios[1]:.2f} | {1000 * before[2]:.2f} | {ratios[2]:.2f} | {notes} |",
        flush=True,
    )
    return ratios


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("target")
parser.add_argument("folders", nargs="+", type=Path)
parser.add_argument("--only", default="")
arguments = parser.parse_args()

print("| Model | Nodes | Size ratio | Milliseconds before | Time ratio | Notes on cost |\n|---|---|---|---|---|---|")
results = []
for folder in arguments.folders:
    for path in sorted(folder.glob("*.onnx")):
        if re.search(arguments.only, path.stem):
            with tempfile.TemporaryDirectory() as scratch:
                results.append(compare(path, arguments.target, Path(scratch, "lowered.onnx")))
fitted = [ratios for ratios in results if ratios]
print(f"\n{len(fitted)} of {len(results)} models fitted.")
for name, column in zip(["Nodes", "Size", "Time"], zip(*fitted)):
    print(f"{name}: median ratio {statistics.median(column):.2f}, largest {max(column):.2f}")
