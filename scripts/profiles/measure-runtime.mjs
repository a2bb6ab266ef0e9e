// Holds a profile to its runtime: node scripts/profiles/measure-runtime.mjs TARGET PYTHON RUNNER.py MODEL.onnx...
// Each model runs there as it is, after `expand --target` and after `fuse --target`, and must give the numbers of the
// built-in evaluator. A model's inputs are in MODEL.inputs.npz. write-limit-probes.py writes small models.
// With --fixed-shapes, `expand` gets the shapes of the inputs. Run `npm run build` first.
import { spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { check, expand, fuse, load, OnnxFnError, readInputs, run, save, writeTensors } from "../../dist/lib/node.js";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { "fixed-shapes": { type: "boolean" } },
});
const [target, python, runner, ...paths] = positionals;

const folder = mkdtempSync(join(tmpdir(), "measure-"));
const [modelFile, inputsFile, outputsFile, wantedFile] = ["model.onnx", "inputs.npz", "outputs.npz", "wanted.npz"].map(
  (name) => join(folder, name),
);
const server = spawn(python, ["scripts/profiles/serve-runner.py", runner], { stdio: ["pipe", "pipe", "inherit"] });
const answers = createInterface({ input: server.stdout })[Symbol.asyncIterator]();

/** Why the model in that file does not work, or undefined. */
async function failureOf(path) {
  server.stdin.write(`${JSON.stringify([path, inputsFile, outputsFile, wantedFile])}\n`);
  return JSON.parse((await answers.next()).value)?.slice(-160);
}

async function failureAfterFitting(model, inputs) {
  const given = Object.entries(inputs).map(([name, { shape }]) => [name, shape]);
  const shapes = flags["fixed-shapes"] ? Object.fromEntries(given) : undefined;
  try {
    const fitted = await expand(model, { target, shapes });
    await save(fitted.model, modelFile, { embedData: true });
    const failure = await failureOf(modelFile);
    if (failure) return `after expand: ${failure}`;
    await save((await fuse(fitted.model, { target })).model, modelFile, { embedData: true });
    const fusedFailure = await failureOf(modelFile);
    return fusedFailure && `after fuse: ${fusedFailure}`;
  } catch (error) {
    if (!(error instanceof OnnxFnError)) throw error;
    return `refused: ${error.findings[0]?.message ?? error.message}`;
  }
}

const totals = { models: 0, before: 0, after: 0, predicted: 0 };
for (const path of paths) {
  const model = await load(path);
  const inputs = await readInputs([path.replace(/onnx$/, "inputs.npz")], model);
  await writeTensors(inputsFile, inputs);
  await writeTensors(wantedFile, (await run(model, inputs)).outputs);
  const before = await failureOf(path);
  const { passed } = await check(model, { targets: [target] });
  const after = await failureAfterFitting(model, inputs);
  if (passed !== !before) console.log(`${path}\n  check ${passed ? `passes it: ${before}` : "fails it, and it works"}`);
  if (after) console.log(`${path}\n  ${before ? "" : "it worked; "}${after}`);
  totals.models++;
  totals.before += Number(!before);
  totals.after += Number(!after);
  totals.predicted += Number(passed === !before);
}
console.log(totals);
server.stdin.end();
rmSync(folder, { recursive: true });
