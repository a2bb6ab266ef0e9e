"""Usage: serve-runner.py RUNNER.py

Runs the runner once for each line of input, which is a JSON list of four paths: the model, its inputs, the outputs to
write, and the wanted outputs. Prints one line of JSON for each: null, or why it failed.
The runtime is imported once, and each run is a fork, so that a crash ends only that run.
"""

from __future__ import annotations

import ast
import json
import os
import runpy
import signal
import sys
import tempfile
from pathlib import Path

import numpy

MOST_SECONDS = 60


def run(script: str, arguments: list[str]) -> str | None:
    with tempfile.TemporaryFile() as log:
        child = os.fork()
        if child == 0:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
            signal.alarm(MOST_SECONDS)
            sys.argv = [script, *arguments]
            try:
                runpy.run_path(script)
            except BaseException as error:
                print(error, flush=True)
                os._exit(1)
            os._exit(0)
        status = os.waitpid(child, 0)[1]
        if os.WIFSIGNALED(status):
            return signal.Signals(os.WTERMSIG(status)).name
        log.seek(0)
        message = " ".join(log.read().decode(errors="replace").split())
        return (message or "failed") if status else None


def difference(got: dict[str, numpy.ndarray], wanted: dict[str, numpy.ndarray]) -> str | None:
    """Runtimes reshape and retype their outputs, so only the entries count, as a share of the largest one."""
    if len(got) != len(wanted):
        return f"{len(got)} outputs"
    for (name, want), unnamed in zip(wanted.items(), got.values()):
        ours, theirs = (array.astype("float64").ravel() for array in (got.get(name, unnamed), want))
        tolerance = numpy.abs(theirs).max(initial=0.01) * (1e-2 if want.dtype == "float16" else 1e-3)
        if ours.size != theirs.size or not numpy.all(numpy.abs(ours - theirs) <= tolerance):
            return f"wrong numbers in {name}"
    return None


def main(script: str) -> None:
    for statement in ast.parse(Path(script).read_text()).body:
        for name in statement.names if isinstance(statement, ast.Import) else []:
            __import__(name.name)
    for line in sys.stdin:
        model, inputs, outputs, wanted = json.loads(line)
        failure = run(script, [model, inputs, outputs]) or difference(dict(numpy.load(outputs)), dict(numpy.load(wanted)))
        print(json.dumps(failure), flush=True)


main(sys.argv[1])
