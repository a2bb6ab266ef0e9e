import { readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { contentsToWrite, type OnnxModel } from "../api/model.ts";
import { FileTensor } from "../codec/file-tensor.ts";
import { OnnxFnError } from "../diagnostics/error.ts";

/** The real path of the entry itself, which may be a link or not exist. */
export const entryPath = (path: string): string => join(realpathSync(dirname(path)), basename(path));

/** A path that cannot be followed names no file that could be harmed. Whoever reads or writes it reports the cause. */
function ifReachable<Result>(look: () => Result): Result | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

/** Equal for two paths of one file, through links and whatever the letter case. */
const identityOf = (path: string): string | undefined =>
  ifReachable(() => {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    return stats ? `${stats.dev}:${stats.ino}` : entryPath(path);
  });

/** The files of one command. What it writes besides must not replace them, nor show them to more users. */
export class JobFiles {
  readonly paths = new Set<string>();

  constructor(paths: Iterable<string | undefined> = []) {
    for (const path of paths) if (path !== undefined) this.add(path);
  }

  add(path: string): void {
    this.paths.add(path);
  }

  /** Adds the model's file and its data files. */
  addModel(model: OnnxModel): this {
    this.add(model.name);
    const { externalTensors } = contentsToWrite(model);
    const locations = new Set(
      externalTensors.map((tensor) => tensor instanceof FileTensor && tensor.external?.location),
    );
    for (const location of locations) if (location) this.add(resolve(dirname(model.name), location));
    return this;
  }

  /** A folder of test data holds the expected outputs beside the inputs. */
  addExpectedOutputs(folder: string): void {
    for (const name of ifReachable(() => readdirSync(folder)) ?? [])
      if (/^output_\d+\.pb$/.test(name)) this.add(join(folder, name));
  }

  /** Of the regular files among them. */
  get stats(): Stats[] {
    return [...this.paths].flatMap((path) => ifReachable(() => statSync(path)) ?? []).filter((stats) => stats.isFile());
  }

  has(path: string): boolean {
    const identity = identityOf(path);
    return identity !== undefined && [...this.paths].some((other) => identityOf(other) === identity);
  }

  requireNotAmong(output: string): void {
    if (!this.has(output)) return;
    const message = `cannot write ${output}: it is one of the command's inputs`;
    throw new OnnxFnError("output-is-input", "bad-input", message, { help: "choose another path" });
  }
}
