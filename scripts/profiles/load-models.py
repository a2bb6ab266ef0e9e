"""Reads models as lines of base64. Prints the runtime's version, then for each model its error or "", as JSON lines."""

import base64
import json
import sys

import onnxruntime

onnxruntime.set_default_logger_severity(4)
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
options.intra_op_num_threads = 1

print(json.dumps(onnxruntime.__version__), flush=True)
for line in sys.stdin:
    try:
        onnxruntime.InferenceSession(base64.b64decode(line), options, providers=["CPUExecutionProvider"])
        error = ""
    except Exception as cause:
        error = str(cause)
    print(json.dumps(error), flush=True)
