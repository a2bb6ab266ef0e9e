import type { InspectResult } from "../api/inspect.ts";
import type { TargetSummary } from "../api/targets.ts";
import type { Finding } from "../diagnostics/finding.ts";
import type { CheckResult } from "../index.ts";

// What the page and its worker say to each other. A worker serves one request, so ending it cancels that alone.

/** What the user has dropped. */
export interface Files {
  readonly model: File;
  readonly data: readonly File[];
  readonly definitions: readonly File[];
}

export interface Sizes {
  readonly shapes?: Record<string, number[]>;
  readonly dims?: Record<string, number>;
}

/** A command with its flags. */
export interface Job extends Sizes {
  readonly command: "expand" | "simplify" | "fuse";
  readonly target?: string;
  readonly opset?: number;
  readonly standard?: boolean;
  readonly freezeWeights?: boolean;
}

export type Request =
  | { readonly kind: "inspect"; readonly files: Files }
  | { readonly kind: "check"; readonly files: Files; readonly sizes: Sizes }
  | { readonly kind: "rewrite"; readonly files: Files; readonly job: Job };

export type Reply =
  | {
      readonly kind: "inspected";
      readonly result: InspectResult;
      /** Of `check` without a target. */
      readonly findings: readonly Finding[];
      readonly targets: readonly TargetSummary[];
      readonly defaultTarget: string;
    }
  | { readonly kind: "checked"; readonly target: string; readonly result: CheckResult }
  | { readonly kind: "rewritten"; readonly summary: string; readonly report: string; readonly files: readonly File[] }
  | { readonly kind: "failed"; readonly findings: readonly Finding[] }
  | { readonly kind: "done" };
