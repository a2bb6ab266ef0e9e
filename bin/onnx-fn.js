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
// Set any earlier, the flags would void the code cache.
require("./tune-engine.js").tuneEngine(process.argv.slice(2));
// All output is written by then. An ordinary end would first finish a collection of garbage and free the heap.
main(process.argv.slice(2)).then(() => process.exit());
