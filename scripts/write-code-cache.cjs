// V8 compiles a function at its first call, so the cache is taken after the common commands have run.
const { mkdtempSync, rmSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { loadBundle, writeCodeCache } = require("../bin/load-bundle.js");

async function warmUpAndCache() {
  const { main, script } = loadBundle();
  const folder = mkdtempSync(join(tmpdir(), "onnx-fn-build-"));
  const output = join(folder, "out.onnx");
  await main(["expand", "fixtures/activations.onnx", "-o", output]);
  await main(["verify", "fixtures/activations.onnx", output]);
  await main(["fuse", "fixtures/spelled-out.onnx", "-o", output]);
  await main(["simplify", "fixtures/traced.onnx", "--shape", "x=2,8", "-o", output]);
  await main(["check", "fixtures/encoder.onnx"]);
  rmSync(folder, { recursive: true });
  writeCodeCache(script);
}

warmUpAndCache();
