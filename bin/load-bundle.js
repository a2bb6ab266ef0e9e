const { readFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { join } = require("node:path");
const { Script } = require("node:vm");

const BUNDLE = join(__dirname, "../dist/cli.js");
const CODE_CACHE = join(__dirname, "../dist/cli.cache");

/**
 * Starts the bundled command line from the code that V8 compiled at build time, which halves a small job's time.
 * V8 ignores a cache from another version of Node.js, and compiles the source.
 */
function loadBundle(cachedData = readFileSync(CODE_CACHE)) {
  const script = new Script(readFileSync(BUNDLE, "latin1"), { filename: BUNDLE, cachedData });
  const module = {};
  script.runInThisContext()(createRequire(BUNDLE), module, BUNDLE);
  return { main: module.exports.main, script };
}

module.exports = { loadBundle, BUNDLE, CODE_CACHE };
