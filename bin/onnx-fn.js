#!/usr/bin/env node
function loadMain() {
  try {
    return require("./load-bundle.js").loadBundle(process.argv[2]).main;
  } catch (error) {
    console.error(`error[internal]: onnx-fn cannot start: ${process.env.ONNX_FN_DEBUG ? error.stack : error.message}`);
    console.error("  = help: install it again, with Node.js 20 or later; in a clone, run `npm ci`");
    process.exit(3);
  }
}

const main = loadMain();
// Jobs end before deep inlining pays for the time that it takes to compile. Set any earlier, this would void the cache.
const { setFlagsFromString } = require("node:v8");
setFlagsFromString("--max-inlined-bytecode-size-cumulative=120");
// Later releases may lack these flags, and V8 prints an error for one that it does not know.
if (process.version.startsWith("v20.")) {
  // `run` calls many kernels briefly, and would spend half of its time optimising them.
  if (process.argv[2] === "run") setFlagsFromString("--interrupt-budget=400000");
  // A decoded graph stays alive, so the collections on the way to a full-sized young generation free nothing.
  else setFlagsFromString("--semi-space-growth-factor=4");
}
// All output is written by then. An ordinary end would first finish a collection of garbage and free the heap.
main(process.argv.slice(2)).then(() => process.exit());
