import { OnnxFnError } from "../diagnostics/error.ts";
import { type Finding, Findings } from "../diagnostics/finding.ts";
import type { Model } from "../graph/model.ts";
import type { ByteRange, ByteSource } from "../tensor/bytes.ts";

/** Opens the data file that a model names, or throws the reason why it cannot or must not. */
export type OpenData = (location: string) => ByteSource;

/** Where a tensor's data lies in another file. */
export class ExternalData {
  readonly location: string;
  readonly offset: number;
  /** Undefined when neither the file nor the tensor's type tells it. */
  readonly length: number | undefined;
  private readonly openData: OpenData | undefined;

  constructor(
    entries: readonly [string, string][],
    expectedLength: number | undefined,
    openData: OpenData | undefined,
  ) {
    const { location = "", offset = "0", length } = Object.fromEntries(entries);
    this.location = location;
    this.offset = Number(offset);
    this.length = Number(length) === 0 || length === undefined ? expectedLength : Number(length);
    this.openData = openData;
  }

  range(): ByteRange {
    const { location, offset, openData } = this;
    if (!openData)
      throw new OnnxFnError("data-missing", "bad-input", `the data of a tensor is in another file, "${location}"`);
    const source = openData(location);
    const length = this.length ?? source.size - offset;
    if (![offset, length].every((count) => Number.isSafeInteger(count) && count >= 0)) {
      throw new OnnxFnError("data-range", "bad-input", `a tensor in "${location}" has no valid offset and length`);
    }
    if (offset + length > source.size) {
      throw new OnnxFnError(
        "data-truncated",
        "bad-input",
        `the data file "${location}" is truncated: it has only ${source.size} bytes`,
        {
          help: "download or copy it again; if it is a Git LFS pointer, run `git lfs pull`",
        },
      );
    }
    return { source, start: offset, length };
  }
}

/** What keeps the model's external data from being read. Reads none of it. */
export function externalDataFindings(model: Model): Finding[] {
  const findings = new Findings();
  for (const tensor of model.externalTensors) {
    try {
      tensor.raw();
    } catch (error) {
      if (!(error instanceof OnnxFnError)) throw error;
      findings.add(error.toFinding());
    }
  }
  return findings.list();
}
