import type { Finding } from "../diagnostics/finding.ts";
import type { RunnerReport } from "../runner/report.ts";

/** Both ends are inclusive. */
export interface OpsetRange {
  readonly min?: number;
  readonly max?: number;
}

export interface TargetVerdict {
  readonly name: string;
  /** `fallback`: it loads, and leaves some nodes to the CPU. */
  readonly status: "supported" | "fallback" | "unsupported";
  /** What the verdict rests on, and so the most that it claims. */
  readonly basis: string;
}

export interface CheckResult {
  /** No error, and with `strict` no warning either. */
  readonly passed: boolean;
  /** Of the default domain; 0 if it is not imported. */
  readonly opset: number;
  readonly irVersion: number;
  readonly targets: readonly TargetVerdict[];
  /** What the runner showed. An invalid model is not given to it. */
  readonly runner?: RunnerReport;
  readonly findings: readonly Finding[];
}
