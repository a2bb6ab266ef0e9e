// V8 compiles a function at its first call, so the cache is taken after the common commands have run.
const { mkdtempSync, rmSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { loadBundle, writeCodeCache } = require("../bin/load-bundle.js");

async function warmUpRewriting(main, folder) {
  const output = join(folder, "out.onnx");
  await main(["expand", "fixtures/activations.onnx", "-o", output]);
  await main(["verify", "fixtures/activations.onnx", output]);
  await main(["simplify", "fixtures/traced.onnx", "--shape", "x=2,8", "-o", output]);
}

async function warmUpFusing(main, folder) {
  const [spelled, output] = [join(folder, "spelled.onnx"), join(folder, "out.onnx")];
  await main(["fuse", "fixtures/spelled-out.onnx", "-o", output]);
  await main(["expand", "fixtures/encoder.onnx", "--opset", "13", "-o", spelled]);
  await main(["fuse", spelled, "--opset", "23", "-o", output]);
}

async function warmUpChecking(main) {
  await main(["check", "fixtures/encoder.onnx", "fixtures/activations.onnx", "fixtures/traced.onnx"]);
  await main(["check", "fixtures/encoder.onnx"]);
}

async function warmUpRunning(main, folder) {
  const { writeTensors } = await import("../dist/lib/node.js");
  const inputs = join(folder, "inputs.npz");
  await writeTensors(inputs, { x: { type: "float32", shape: [1, 4, 32, 32], data: new Float32Array(4 * 32 * 32) } });
  await main(["run", "scripts/warm-up.onnx", "--inputs", inputs, "--outputs", join(folder, "outputs")]);
}

async function warmUpAndCache(command) {
  const { main, script } = loadBundle(command);
  const folder = mkdtempSync(join(tmpdir(), "onnx-fn-build-"));
  await ({ run: warmUpRunning, check: warmUpChecking, fuse: warmUpFusing }[command] ?? warmUpRewriting)(main, folder);
  rmSync(folder, { recursive: true });
  writeCodeCache(script, command);
}

warmUpAndCache(process.argv[2]);
