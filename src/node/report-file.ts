import { realpathSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { contentsOf, type OnnxModel } from "../api/model.ts";
import { FileTensor } from "../codec/file-tensor.ts";
import { OnnxFnError } from "../diagnostics/error.ts";
import { writeBytes } from "./atomic-file.ts";
import { withFile } from "./file-error.ts";
import { entryPath } from "./save.ts";

/** Equal for two paths of one file, through links and whatever the letter case. Undefined where there is no way. */
function identityOf(path: string): string | undefined {
  try {
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    return stats ? `${stats.dev}:${stats.ino}` : entryPath(path);
  } catch {
    return undefined;
  }
}

/** Where a report goes. It never takes the place of a file that the same command reads or writes. */
export class ReportFile {
  readonly path: string;
  private readonly spared: Set<string | undefined>;

  /** Throws at once if the folder is missing, so that no long job is done in vain. */
  constructor(path: string, spared: readonly (string | undefined)[]) {
    withFile("write", path, () => realpathSync(dirname(path)));
    this.path = path;
    this.spared = new Set(spared);
  }

  spareDataOf(model: OnnxModel): void {
    for (const tensor of contentsOf(model).externalTensors) {
      if (tensor instanceof FileTensor && tensor.external)
        this.spared.add(resolve(dirname(model.name), tensor.external.location));
    }
  }

  async write(page: string): Promise<void> {
    const { path, spared } = this;
    const identity = identityOf(path);
    if (identity && [...spared].some((other) => other !== undefined && identityOf(other) === identity)) {
      const message = `cannot write the report to ${path}: the command reads or writes that file`;
      throw new OnnxFnError("report-overwrites", "bad-input", message, { help: "choose another path for --report" });
    }
    await writeBytes(path, Buffer.from(page));
  }
}
