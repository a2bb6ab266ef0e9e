import type { TargetProfile } from "../targets/profile.ts";

/** One reason why the runner failed. */
export interface RunnerCause {
  /** In plain words, such as "Mish is not supported". */
  readonly cause: string;
  /** What was done about it. Undefined if nothing was. */
  readonly remedy?: string;
  /** The runtime's own words, or which output was wrong. */
  readonly message: string;
}

/** What the runs of a real runtime showed. */
export interface RunnerReport {
  readonly accepted: boolean;
  readonly runs: number;
  /** How many outputs of the accepted model were compared with the evaluator's on the original. */
  readonly compared: number;
  /** As a share of an output's largest value. */
  readonly largestError: number;
  readonly causes: readonly RunnerCause[];
  /** What was learned, as a target. */
  readonly profile: TargetProfile;
}
