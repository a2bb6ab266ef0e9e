import { realpathSync } from "node:fs";
import { dirname } from "node:path";
import type { OnnxModel } from "../api/model.ts";
import { OnnxFnError } from "../diagnostics/error.ts";
import { memorySource } from "../tensor/bytes.ts";
import { writeAtomically } from "./atomic-file.ts";
import { withFile } from "./file-error.ts";
import { JobFiles } from "./job-files.ts";

/** Where a report goes. It never takes the place of a file that the same command reads or writes. */
export class ReportFile {
  readonly path: string;
  private readonly spared: JobFiles;

  /** Throws at once if the folder is missing, so that no long job is done in vain. */
  constructor(path: string, spared: readonly (string | undefined)[]) {
    withFile("write", path, () => realpathSync(dirname(path)));
    this.path = path;
    this.spared = new JobFiles(spared);
  }

  spareDataOf(model: OnnxModel): void {
    this.spared.addModel(model);
  }

  spare({ paths }: JobFiles): void {
    for (const path of paths) this.spared.add(path);
  }

  async write(page: string): Promise<void> {
    const { path, spared } = this;
    if (spared.has(path)) {
      const message = `cannot write the report to ${path}: the command reads or writes that file`;
      throw new OnnxFnError("report-overwrites", "bad-input", message, { help: "choose another path for --report" });
    }
    await writeAtomically([{ path, source: memorySource(Buffer.from(page)) }], { origins: spared.stats });
  }
}
