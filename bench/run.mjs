// npm run bench -- [--only REGEX] [--rounds N] [--huge] [--python PATH] [--folder PATH]
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { resetWeights } from "./graph-maker.mjs";
import { MODELS, writeInput } from "./models.mjs";

const JOBS = [
  "expand transformer",
  "expand transformer-large",
  "expand transformer-deep",
  "expand transformer --opset 13",
  "expand transformer-deep --opset 13",
  "expand transformer-13 --opset 23",
  "expand transformer-deep-13 --opset 23",
  "expand transformer --target tensorrt-8.6",
  "expand transformer-deep --target tensorrt-8.6",
  "expand calls",
  "expand nested",
  "expand fan",
  "expand constant-weights",
  "expand float-data",
  "expand chain-100k",
  "expand chain-100k --opset 13",
  "fuse transformer-13 --opset 23",
  "fuse transformer-large-13 --opset 23",
  "fuse transformer-deep-13 --opset 23",
  "fuse fan-spelled",
  "fuse chain-100k-spelled",
  "check transformer",
  "check transformer-deep",
  "check transformer-deep --target onnxruntime",
  "check calls",
  "check nested",
  "check fan",
  "check constant-weights",
  "check float-data",
  "check chain-100k",
  "check folder",
  "verify transformer transformer-13",
  "verify transformer-large transformer-large-13",
  "verify transformer-deep transformer-deep-13",
  "verify chain-100k chain-100k-spelled",
  "run transformer",
  "run transformer-large",
  "inspect transformer-large",
];

/** These need 25 GB of disk, and the peers would need more memory or time than is reasonable. */
const HUGE_JOBS = ["chain-1m", "external-8gib"].flatMap((name) => [
  `expand ${name}`,
  `fuse ${name}-spelled`,
  `check ${name}`,
  `verify ${name} ${name}-spelled`,
]);

const PEER_SECONDS = 30;
/** The exit status of `timeout`. */
const TIMED_OUT = 124;

const text = (fallback) => ({ type: "string", default: fallback });
const { values: flags } = parseArgs({
  options: {
    only: text(""),
    rounds: text("5"),
    python: text(""),
    folder: text(join(tmpdir(), "onnx-fn-bench")),
    huge: { type: "boolean" },
  },
});

/** Models are kept between runs. One that is cut short by an interrupt never gets its name. */
function modelPath(name) {
  const folder = join(flags.folder, name);
  if (!existsSync(folder)) {
    mkdirSync(flags.folder, { recursive: true });
    const draft = mkdtempSync(`${folder}-`);
    // Both spellings of a model get the same weights, since each is made by a fresh count.
    resetWeights();
    MODELS[name](join(draft, "model.onnx"));
    renameSync(draft, folder);
  }
  return join(folder, "model.onnx");
}

function wordsOf(job, scratch) {
  const [command, ...rest] = job.split(" ");
  const words = [command, ...rest.map((word) => (word in MODELS ? modelPath(word) : word))];
  if (command === "expand" || command === "fuse") return [...words, "-o", join(scratch, "out.onnx")];
  if (command !== "run") return words;
  const input = join(flags.folder, "x.npy");
  writeInput(input, job.includes("large") ? 768 : 64);
  return [...words, "--inputs", `x=${input}`];
}

/** Whole-process seconds and peak megabytes, by GNU time; or `failure`. */
function measure(command, scratch) {
  rmSync(scratch, { recursive: true, force: true });
  mkdirSync(scratch);
  const { NODE_EXTRA_CA_CERTS: _slowsTheStart, ...env } = process.env;
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync("/usr/bin/time", ["-f", "%M", ...command], {
    env,
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
  const seconds = (performance.now() - start) / 1000;
  if (status !== 0) return { failure: status === TIMED_OUT ? `over ${PEER_SECONDS} s` : "fails" };
  return { seconds, megabytes: Number(stderr.trim().split("\n").at(-1)) / 1024, stdout };
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
const figures = (runs) =>
  runs.find((run) => run.failure)?.failure ??
  `${median(runs.map((run) => run.seconds)).toFixed(2)} s, ${Math.round(median(runs.map((run) => run.megabytes)))} MB`;

function row(job, hasPeer) {
  const scratch = join(flags.folder, "output");
  const words = wordsOf(job, scratch);
  const [ours, library, peer] = [[], [], []];
  for (let round = 0; round < Number(flags.rounds); round++) {
    ours.push(measure([process.execPath, "bin/onnx-fn.js", ...words], scratch));
    library.push(Number(measure([process.execPath, "bench/library.mjs", ...words], scratch).stdout));
    const isPeerWorthRepeating = round === 0 || peer[0]?.seconds < 3;
    if (hasPeer && isPeerWorthRepeating)
      peer.push(measure(["timeout", String(PEER_SECONDS), flags.python, "bench/peer.py", ...words], scratch));
  }
  rmSync(scratch, { recursive: true });
  const isComparable = hasPeer && ![...ours, ...peer].some((run) => run.failure);
  const ratio = isComparable
    ? `${(median(peer.map((run) => run.seconds)) / median(ours.map((run) => run.seconds))).toFixed(1)}x`
    : "";
  return `| \`${job}\` | ${figures(ours)} | ${median(library).toFixed(2)} s | ${hasPeer ? figures(peer) : ""} | ${ratio} |`;
}

console.log("| Job | Command line | Library | Peer | Ratio |\n|---|---|---|---|---|");
for (const job of [...JOBS, ...(flags.huge ? HUGE_JOBS : [])].filter((job) => new RegExp(flags.only).test(job))) {
  console.log(row(job, flags.python !== "" && JOBS.includes(job) && !/--target|inspect/.test(job)));
}
