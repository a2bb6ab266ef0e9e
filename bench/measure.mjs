import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { resetWeights } from "./graph-maker.mjs";
import { MODELS, writeInput } from "./models.mjs";

const TIME = "/usr/bin/time";
/** The exit status of `timeout`. */
const TIMED_OUT = 124;

/** Makes the models in a folder, and times commands on them. */
export class Workbench {
  constructor(folder) {
    this.folder = folder;
    this.scratch = join(folder, "output");
    this.runnerLog = join(this.scratch, "runner.log");
  }

  /** Models are kept between runs. One that is cut short by an interrupt never gets its name. */
  modelPath(name, isTenth) {
    const folder = join(this.folder, isTenth ? `${name}-tenth` : name);
    if (!existsSync(folder)) {
      mkdirSync(this.folder, { recursive: true });
      const draft = mkdtempSync(`${folder}-`);
      // Both spellings of a model get the same weights, since each is made by a fresh count.
      resetWeights();
      MODELS[name](join(draft, "model.onnx"), (size) => (isTenth ? Math.floor(size / 10) : size));
      renameSync(draft, folder);
    }
    return join(folder, "model.onnx");
  }

  wordsOf(job, isTenth = false) {
    const [command, ...rest] = job.split(" ");
    const words = [command, ...rest.map((word) => (word in MODELS ? this.modelPath(word, isTenth) : word))];
    if (job.endsWith("--define")) words.push(`${words[1]}.onnxtxt`);
    if (job.endsWith("--runner"))
      words.push(`${TIME} -qa -o "${this.runnerLog}" -f '%e %U %S' sh bench/runner.sh {model} {inputs} {outputs}`);
    if (["expand", "fuse", "simplify"].includes(command)) return [...words, "-o", join(this.scratch, "out.onnx")];
    if (command !== "run") return words;
    const input = join(this.folder, "x.npy");
    writeInput(input, job.includes("large") ? 768 : 64);
    return [...words, "--inputs", `x=${input}`];
  }

  /** The whole process's seconds and CPU seconds, without those of a runner, and its peak megabytes; or `failure`. */
  measure(command) {
    mkdirSync(this.scratch, { recursive: true });
    const { NODE_EXTRA_CA_CERTS: _slowsTheStart, ...env } = process.env;
    const start = performance.now();
    const options = { env, encoding: "utf8", maxBuffer: 1 << 28 };
    const { status, stdout, stderr } = spawnSync(TIME, ["-f", "%M %U %S", ...command], options);
    const seconds = (performance.now() - start) / 1000;
    const runner = this.runnerTimes();
    rmSync(this.scratch, { recursive: true });
    if (status !== 0) return { failure: status === TIMED_OUT ? "timeout" : "fails", stderr };
    const [kilobytes, user, system] = stderr.trim().split("\n").at(-1).split(" ").map(Number);
    return {
      seconds: seconds - runner.seconds,
      cpuSeconds: user + system - runner.cpuSeconds,
      runnerSeconds: runner.seconds,
      megabytes: kilobytes / 1024,
      stdout,
    };
  }

  runnerTimes() {
    const total = { seconds: 0, cpuSeconds: 0 };
    for (const line of existsSync(this.runnerLog) ? readFileSync(this.runnerLog, "utf8").trim().split("\n") : []) {
      const [seconds, user, system] = line.split(" ").map(Number);
      total.seconds += seconds;
      total.cpuSeconds += user + system;
    }
    return total;
  }
}
