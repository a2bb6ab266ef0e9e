#!/usr/bin/env node
const { main } = require("./load-bundle.js").loadBundle();

// Jobs end before deep inlining pays for the time that it takes to compile. Set any earlier, this would void the cache.
require("node:v8").setFlagsFromString("--max-inlined-bytecode-size-cumulative=120");
main(process.argv.slice(2));
