"""Counts the models that onnx-fn and its peers lower to an older opset, or simplify, with the same outputs.

python bench/compare.py FOLDER... [--only REGEX]

It needs onnx, onnxruntime and onnxslim. A model runs on the arrays in NAME.inputs.npz, or else on random ones with
every free size 1.
"""

import argparse
import multiprocessing
import re
import subprocess
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnx.inliner
import onnxruntime
import onnxslim
from model_inputs import COMMAND, feeds_for, shape_flags

OPSETS = (11, 13, 17)
PEER_SECONDS = 120


def outputs_of(path, feeds):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"]).run(None, feeds)


def agree(expected, actual):
    if isinstance(expected, list):
        return len(expected) == len(actual) and all(map(agree, expected, actual))
    if isinstance(expected, dict):
        return expected.keys() == actual.keys() and all(agree(expected[key], actual[key]) for key in expected)
    expected, actual = np.asarray(expected), np.asarray(actual)
    if expected.dtype.kind != "f" or expected.shape != actual.shape:
        return np.array_equal(expected, actual)
    share = 1e-2 if expected.dtype == np.float16 else 1e-3
    return np.allclose(actual, expected, rtol=0, atol=share * np.abs(expected).max(initial=0.01))


def node_count(nodes):
    """Counts the nodes of subgraphs too. A Constant is a weight, however it is stored."""
    subgraphs = [attribute.g for node in nodes for attribute in node.attribute if attribute.HasField("g")]
    return sum(node.op_type != "Constant" for node in nodes) + sum(node_count(graph.node) for graph in subgraphs)


def inlined(path):
    model = onnx.load(path)
    return onnx.inliner.inline_local_functions(model) if model.functions else model


def opset_of(model):
    return max((entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx")), default=0)


def convert(path, opset, output):
    onnx.save(onnx.version_converter.convert_version(inlined(path), opset), output)


def slim(path, shapes, output):
    sizes = [":".join(shape.rsplit("=", 1)) for shape in shapes]
    onnx.save(onnxslim.slim(onnx.load(path), input_shapes=sizes or None), output)


def run_ours(arguments, output):
    subprocess.run(["node", COMMAND, *arguments, "-o", output], capture_output=True)


def run_peer(job, output):
    """Uses a process of its own, since a peer may crash or hang. The peer's error goes to standard error."""
    process = multiprocessing.get_context("fork").Process(target=job, args=(output,))
    process.start()
    process.join(PEER_SECONDS)
    process.kill()


def outcome_of(write, feeds, expected):
    """The number of nodes of a result that works, or else what is wrong with it."""
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "result.onnx")
        write(output)
        if not output.exists():
            return "no model"
        try:
            onnx.checker.check_model(output, full_check=True)
            actual = outputs_of(output, feeds)
        except Exception:
            return "invalid"
        return node_count(inlined(output).graph.node) if agree(expected, actual) else "other numbers"


def jobs_for(path, feeds):
    """Each job's name, our arguments and the peer's function."""
    model = onnx.load(path, load_external_data=False)
    for opset in OPSETS:
        if opset < opset_of(model):
            yield "Lower the opset", ["expand", path, "--opset", str(opset)], partial(convert, path, opset)
    yield "Simplify", ["simplify", path], partial(slim, path, [])
    if flags := shape_flags(model, feeds):
        yield "Simplify with fixed shapes", ["simplify", path, *flags], partial(slim, path, flags[1::2])


def print_totals(job, pairs):
    print(f"\n{job}: {len(pairs)} cases")
    for tool, outcomes in zip(["onnx-fn", "peer"], zip(*pairs)):
        kinds = [outcome if isinstance(outcome, str) else "works" for outcome in outcomes]
        print(f"  {tool}: " + ", ".join(f"{kinds.count(kind)} {kind}" for kind in sorted(set(kinds))))
    if both := [pair for pair in pairs if not any(isinstance(outcome, str) for outcome in pair)]:
        fewer, more = sum(ours < peer for ours, peer in both), sum(ours > peer for ours, peer in both)
        ours, peer = map(sum, zip(*both))
        print(f"  where both work: {ours} nodes against {peer}; fewer in {fewer} cases, more in {more}")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folders", nargs="+", type=Path)
parser.add_argument("--only", default="")
options = parser.parse_args()

print("| Model | Command | onnx-fn | Peer |\n|---|---|---|---|")
results = defaultdict(list)
for path in (path for folder in options.folders for path in sorted(folder.glob("*.onnx"))):
    if not re.search(options.only, path.stem):
        continue
    feeds = feeds_for(path, onnx.load(path, load_external_data=False))
    try:
        expected = outputs_of(path, feeds)
    except Exception:
        print(f"| {path.stem} | left out: ONNX Runtime does not run the original | | |")
        continue
    for job, arguments, peer in jobs_for(path, feeds):
        pair = [outcome_of(write, feeds, expected) for write in (partial(run_ours, arguments), partial(run_peer, peer))]
        results[job].append(pair)
        print(f"| {path.stem} | {' '.join([arguments[0], *arguments[2:]])} | {pair[0]} | {pair[1]} |", flush=True)
for job, pairs in results.items():
    print_totals(job, pairs)
