import { createRequire } from "node:module";
import type { ThreadStarter } from "../evaluate/simd/threads.ts";

/** With one processor, or where no thread can be had, the first thread does all the work. */
export const startWorker: ThreadStarter = (source, data) => {
  // These two take a millisecond to load, which other jobs are spared.
  const load = createRequire(import.meta.url);
  const { availableParallelism } = load("node:os") as typeof import("node:os");
  const { Worker } = load("node:worker_threads") as typeof import("node:worker_threads");
  if (availableParallelism() < 2) return;
  try {
    const script = `(${source})(require("node:worker_threads").workerData)`;
    new Worker(script, { eval: true, workerData: data, execArgv: [], env: {}, stdout: true, stderr: true })
      .on("error", () => undefined)
      .unref();
  } catch {
    // Node.js refuses under its permission model, and when the system has no thread to spare.
  }
};
