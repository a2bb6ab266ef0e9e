"""The same jobs by the fastest existing tools: the onnx package, and ONNX Runtime or OnnxSlim where that has no such job."""

import sys
from pathlib import Path

command, model, *rest = sys.argv[1:]
option = lambda flag: rest[rest.index(flag) + 1] if flag in rest else None


def session(path, level, output=None):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
    options.optimized_model_filepath = output or ""
    return onnxruntime.InferenceSession(path, options)


def converted():
    import onnx.version_converter

    return onnx.version_converter.convert_version(onnx.load(model), int(option("--opset")))


if command == "expand":
    import onnx.inliner

    if option("--opset"):
        result = converted()
    else:
        kept = [("", name) for name in ("Softplus", "CastLike", "Softmax", "Range")]
        result = onnx.inliner.inline_selected_functions(onnx.load(model), kept, exclude=True, inline_schema_functions=True)
    onnx.save(result, option("-o"))
elif command == "fuse":
    session(converted().SerializeToString() if option("--opset") else model, "ORT_ENABLE_BASIC", option("-o"))
elif command == "simplify":
    import onnxslim

    onnxslim.slim(model, option("-o"), input_shapes=[option("--shape").replace("=", ":")])
elif command == "check":
    import onnx

    for path in sorted(Path(model).glob("*.onnx")) or [model]:
        onnx.checker.check_model(path, full_check=True)
elif command == "verify":
    import numpy

    first, second = (session(path, "ORT_DISABLE_ALL") for path in (model, rest[0]))
    shape = [size if isinstance(size, int) else 2 for size in first.get_inputs()[0].shape]
    feeds = {"x": numpy.random.default_rng(0).random(shape, numpy.float32)}
    numpy.allclose(first.run(None, feeds)[0], second.run(None, feeds)[0])
elif command == "run":
    import numpy
    import onnx.reference

    onnx.reference.ReferenceEvaluator(onnx.load(model)).run(None, {"x": numpy.load(option("--inputs").split("=")[1])})
else:
    sys.exit(f"no peer does {command}")
