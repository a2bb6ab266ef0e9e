// The page's own script. The jobs run from here, since code that a test injects is exempt from the page's policy.
import { check, expand, load, run, save } from "/onnx-fn.mjs";

const fetched = async (path) => (await fetch(path)).arrayBuffer();

const JOBS = {
  async "expand-and-run"(model, x) {
    const statusOf = async (subject) => (await check(subject, { targets: ["webgpu"] })).targets[0].status;
    const result = await expand(model, { target: "webgpu" });
    const { rewriteReport } = await import("/report.mjs");
    const ort = await import("/ort.wasm.min.mjs");
    ort.env.wasm.numThreads = 1;
    const session = await ort.InferenceSession.create(await save(result.model), { executionProviders: ["wasm"] });
    const { y } = await session.run({ x: new ort.Tensor("float32", x, [x.length]) });
    return {
      statuses: [await statusOf(model), await statusOf(result.model)],
      operators: Object.keys(result.after.operators),
      verified: result.verification.distinct,
      report: rewriteReport(result),
      y: [...y.data],
    };
  },

  async evaluate(model, x) {
    const side = Math.sqrt(x.length);
    const { outputs } = await run(model, { x: { type: "float32", shape: [side, side], data: x } });
    return { y: [...outputs.y.data] };
  },
};

async function main() {
  const [model, x] = [await load(await fetched("/model.onnx")), new Float32Array(await fetched("/x.bin"))];
  return JOBS[document.body.id](model, x);
}

globalThis.outcome = main();
