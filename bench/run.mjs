// npm run bench -- [--quick] [--only REGEX] [--table REGEX] [--rounds N] [--huge] [--python PATH] [--folder PATH]
// Prints the tables of docs/benchmarks.md.
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { GROWING_JOBS, HUGE_JOBS, hasPeer, JOBS, LARGE_JOBS, PAGE_JOBS } from "./jobs.mjs";
import { Workbench } from "./measure.mjs";

const text = (fallback) => ({ type: "string", default: fallback });
const { values: flags } = parseArgs({
  options: {
    only: text(""),
    table: text(""),
    rounds: { type: "string" },
    python: text(""),
    folder: text(join(tmpdir(), "onnx-fn-bench")),
    quick: { type: "boolean" },
    huge: { type: "boolean" },
  },
});

const rounds = Number(flags.rounds ?? (flags.quick ? 1 : 5));
const peerLimit = flags.quick ? 5 : 30;
/** A peer that needs more seconds runs once. */
const SLOW_PEER = 3;
const bench = new Workbench(flags.folder);

/** A job of ours must not fail. */
function measureOurs(script, words) {
  const run = bench.measure([process.execPath, script, ...words]);
  if (run.failure) {
    console.error(`${script} ${words.join(" ")}\n${run.stderr}`);
    process.exitCode = 1;
  }
  return run;
}

function measureLibrary(words) {
  const run = measureOurs("bench/library.mjs", words);
  return { ...run, seconds: Number(run.stdout) - run.runnerSeconds };
}

const measureCommand = (words) => measureOurs("bin/onnx-fn.js", words);
const measurePeer = (words) => bench.measure(["timeout", String(peerLimit), flags.python, "bench/peer.py", ...words]);
const repeated = (measure) => Array.from({ length: rounds }, measure);

const median = (runs, key) => runs.map((run) => run[key]).toSorted((a, b) => a - b)[runs.length >> 1];
const failureOf = (runs) => runs.find((run) => run.failure)?.failure.replace("timeout", `over ${peerLimit} s`);
const time = (runs, key = "seconds") => failureOf(runs) ?? `${median(runs, key).toFixed(2)} s`;
const figures = (runs, key) => failureOf(runs) ?? `${time(runs, key)}, ${Math.round(median(runs, "megabytes"))} MB`;

function ratio(slower, faster, key = "seconds") {
  if (failureOf(faster) || failureOf(slower) === "fails") return "";
  if (failureOf(slower)) return `over ${Math.floor(peerLimit / median(faster, key))}x`;
  return `${(median(slower, key) / median(faster, key)).toFixed(1)}x`;
}

function besidePeer(job) {
  const words = bench.wordsOf(job);
  const isCompared = flags.python !== "" && hasPeer(job);
  const [ours, library, peer] = [[], [], []];
  for (let round = 0; round < rounds; round++) {
    ours.push(measureCommand(words));
    library.push(measureLibrary(words));
    if (isCompared && (round === 0 || peer[0].seconds < SLOW_PEER)) peer.push(measurePeer(words));
  }
  return [figures(ours), time(library), ...(isCompared ? [figures(peer), ratio(peer, ours)] : ["", ""])];
}

function growth(job) {
  const [tenth, whole] = [true, false].map((isTenth) => repeated(() => measureCommand(bench.wordsOf(job, isTenth))));
  const factor = failureOf(whole) ? "" : ratio(whole, tenth, "cpuSeconds");
  return [figures(tenth, "cpuSeconds"), figures(whole, "cpuSeconds"), factor];
}

function inPage(job) {
  const runs = repeated(() => {
    const run = measureOurs("bench/page.mjs", bench.wordsOf(job).slice(1));
    return run.failure ? run : JSON.parse(run.stdout);
  });
  return [time(runs, "opening"), time(runs, "rewriting")];
}

function printTable(title, columns, jobs, cellsOf) {
  const chosen = jobs.filter((job) => new RegExp(flags.only).test(job));
  if (chosen.length === 0 || !new RegExp(flags.table, "i").test(title)) return;
  console.log(`## ${title}\n\n| Job | ${columns.join(" | ")} |\n|---|${"---|".repeat(columns.length)}`);
  for (const job of chosen) console.log(`| \`${job}\` | ${cellsOf(job).slice(0, columns.length).join(" | ")} |`);
  console.log();
}

printTable("Beside the peers", ["Command line", "Library", "Peer", "Ratio"], JOBS, besidePeer);
printTable("Growth", ["A tenth of the size", "Full size", "Ratio"], GROWING_JOBS, growth);
printTable("In the page", ["Opening", "Moving to opset 13"], PAGE_JOBS, inPage);
printTable("At size", ["Command line", "Library"], [...LARGE_JOBS, ...(flags.huge ? HUGE_JOBS : [])], besidePeer);
