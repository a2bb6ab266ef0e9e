const { statSync } = require("node:fs");
const { setFlagsFromString } = require("node:v8");

/** A smaller model has some ten thousand nodes at most. */
const LARGE_MODEL_BYTES = 4 << 20;

function isSmallModel(path) {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size < LARGE_MODEL_BYTES;
  } catch {
    return false;
  }
}

/** V8's defaults suit programs that run for minutes. Most of our jobs end within a second. */
function tuneEngine([command, path]) {
  // Jobs end before deep inlining pays for the time that it takes to compile.
  setFlagsFromString("--max-inlined-bytecode-size-cumulative=120");
  // Later releases may lack these flags, and V8 prints an error for one that it does not know.
  if (!process.version.startsWith("v20.")) return;
  // How much of a function runs before it is optimised. `run` calls many kernels briefly, a small job is over before
  // optimised code arrives, and a large one runs the same few functions for every node.
  setFlagsFromString(`--interrupt-budget=${command === "run" ? 400000 : isSmallModel(path) ? 200000 : 40000}`);
  if (command === "run") return;
  setFlagsFromString("--no-turbo-loop-peeling");
  // A decoded graph stays alive, so early collections free nothing. A command has no need for short pauses either.
  setFlagsFromString("--semi-space-growth-factor=16 --no-incremental-marking");
  // Else V8 collects ahead of need as soon as the command waits for the disk, just before it ends.
  setFlagsFromString("--minor-gc-task-trigger=100");
}

module.exports = { tuneEngine };
