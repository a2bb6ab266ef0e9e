const { statSync } = require("node:fs");
const { setFlagsFromString } = require("node:v8");

/** A smaller model has a few thousand nodes at most. */
const LARGE_MODEL_BYTES = 1 << 20;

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
  setFlagsFromString("--max-inlined-bytecode-size-cumulative=200");
  // Later releases may lack these flags, and V8 prints an error for one that it does not know.
  if (!process.version.startsWith("v20.")) return;
  // `run` calls many kernels briefly, and a small job is over before optimised code arrives.
  setFlagsFromString(`--interrupt-budget=${command === "run" || isSmallModel(path) ? 400000 : 30000}`);
  if (command === "run") return;
  // A decoded graph stays alive, so early collections free nothing. A command has no need for short pauses either.
  setFlagsFromString("--semi-space-growth-factor=16 --no-incremental-marking");
}

module.exports = { tuneEngine };
