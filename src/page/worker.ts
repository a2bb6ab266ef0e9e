import { contentsOf, embeddedRanges, modelFromSource, type OnnxModel } from "../api/model.ts";
import { ownDataLayout } from "../codec/data-layout.ts";
import { modelRanges } from "../codec/encode-model.ts";
import { joinRanges } from "../codec/output.ts";
import { asFailure, OnnxFnError } from "../diagnostics/error.ts";
import { check, expand, fuse, inspect, type RewriteResult, simplify, targets } from "../index.ts";
import { fuseLines } from "../report/fuse-text.ts";
import { rewriteReport } from "../report/html/index.ts";
import { rewriteLines } from "../report/rewrite-text.ts";
import { simplifyLines } from "../report/simplify-text.ts";
import { styleOf } from "../report/style.ts";
import { DEFAULT_TARGET } from "../targets/built-in.ts";
import type { ByteSource } from "../tensor/bytes.ts";
import { fileOf, fileSource } from "./blobs.ts";
import { outputName } from "./command.ts";
import type { Files, Job, Reply, Request } from "./messages.ts";

const reply = (message: Reply): void => postMessage(message);

async function open({ model, data, definitions }: Files): Promise<OnnxModel> {
  const sources = new Map(data.map((file) => [file.name, fileSource(file)]));
  // A dropped file has lost its folder.
  const openData = (location: string): ByteSource => {
    const source = sources.get(location.split(/[\\/]/).at(-1) ?? location);
    if (source) return source;
    throw new OnnxFnError("data-missing", "bad-input", `the data file "${location}" was not found beside the model`, {
      help: "the model keeps its weights there; drop that file too",
    });
  };
  const define = await Promise.all(definitions.map(async (file) => ({ name: file.name, contents: await file.text() })));
  return modelFromSource(model.name, fileSource(model), openData, define);
}

/** The model's file, and its data file if it needs one. */
function filesOf(handle: OnnxModel, name: string): File[] {
  const model = contentsOf(handle);
  if (model.mustEmbedData) return [fileOf(embeddedRanges(model), name)];
  const plain = modelRanges(model);
  const layout = ownDataLayout(model, joinRanges(plain).size);
  if (!layout) return [fileOf(plain, name)];
  return [fileOf(modelRanges(model, layout.placeIn(`${name}.data`)), name), fileOf(layout.ranges, `${name}.data`)];
}

async function rewrite(model: OnnxModel, { command, ...options }: Job): Promise<[RewriteResult, string[]]> {
  const summed = <Result>(
    result: Result,
    lines: (result: Result, style: ReturnType<typeof styleOf>) => string[],
  ): [Result, string[]] => [result, lines(result, styleOf(false))];
  if (command === "expand") return summed(await expand(model, options), rewriteLines);
  return command === "fuse"
    ? summed(await fuse(model, options), fuseLines)
    : summed(await simplify(model, options), simplifyLines);
}

async function serve(request: Request): Promise<void> {
  const model = await open(request.files);
  const { targets: known } = await targets();
  if (request.kind === "inspect") {
    reply({
      kind: "inspected",
      result: await inspect(model),
      findings: (await check(model)).findings,
      targets: known,
      defaultTarget: DEFAULT_TARGET,
    });
  } else if (request.kind === "check") {
    for (const { name } of known)
      reply({ kind: "checked", target: name, result: await check(model, { ...request.sizes, targets: [name] }) });
  } else {
    const [result, lines] = await rewrite(model, request.job);
    const files = filesOf(result.model, outputName(model.name, request.job));
    reply({ kind: "rewritten", summary: lines.join("\n"), report: rewriteReport(result), files });
  }
}

addEventListener("message", async ({ data }: MessageEvent<Request>) => {
  try {
    await serve(data);
  } catch (error) {
    const failure = asFailure(error);
    reply({ kind: "failed", findings: failure.findings.length > 0 ? failure.findings : [failure.toFinding()] });
  }
  reply({ kind: "done" });
});
