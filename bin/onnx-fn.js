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
// `run` calls many kernels briefly, and Node.js 20 would spend half of its time optimising them. Later releases lack the flag.
if (process.argv[2] === "run" && process.version.startsWith("v20.")) setFlagsFromString("--interrupt-budget=400000");
// All output is written by then. An ordinary end would first finish a collection of garbage and free the heap.
main(process.argv.slice(2)).then(() => process.exit());
