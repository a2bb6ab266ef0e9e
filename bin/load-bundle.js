const { readFileSync, statSync, writeFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { join } = require("node:path");
const { Script } = require("node:vm");
const { crc32 } = require("node:zlib");

const BUNDLE = join(__dirname, "../dist/cli.js");
const CHECKSUM_BYTES = 4;

/** A cache is read whole, so the commands that share little code with the others have caches of their own. */
const OWN_CACHES = ["run", "check", "fuse"];

const cachePathOf = (command) => join(__dirname, `../dist/${OWN_CACHES.includes(command) ? command : "cli"}.cache`);

/**
 * Ties compiled code to this build of Node.js and to this bundle. V8's own check is too weak: it takes damaged code,
 * code for any source of the same length, and code from another Node.js with the same V8 version, and then crashes.
 */
function checksumOf(bundle, code) {
  const nodeBuild = [process.versions, process.config, process.platform, statSync(process.execPath).size];
  return crc32(code, crc32(bundle, crc32(JSON.stringify(nodeBuild))));
}

/** The compiled code, if it is certain to fit. Without it, the start is slower and nothing else changes. */
function readCodeCache(bundle, command) {
  try {
    const cache = readFileSync(cachePathOf(command));
    const code = cache.subarray(0, -CHECKSUM_BYTES);
    return cache.readUInt32LE(code.length) === checksumOf(bundle, code) ? code : undefined;
  } catch {
    return undefined;
  }
}

/** Starts the bundled command line from the code that V8 compiled at build time, which halves a small job's time. */
function loadBundle(command) {
  const bundle = readFileSync(BUNDLE);
  const script = new Script(bundle.toString("latin1"), {
    filename: BUNDLE,
    cachedData: readCodeCache(bundle, command),
  });
  const module = {};
  script.runInThisContext()(createRequire(BUNDLE), module, BUNDLE);
  return { main: module.exports.main, script };
}

function writeCodeCache(script, command) {
  // Node.js has crc32 from 20.15 on. Older releases go without a cache.
  if (!crc32) return;
  const code = script.createCachedData();
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32LE(checksumOf(readFileSync(BUNDLE), code));
  writeFileSync(cachePathOf(command), Buffer.concat([code, checksum]));
}

module.exports = { loadBundle, OWN_CACHES, writeCodeCache };
