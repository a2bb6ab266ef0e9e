import type { Code } from "./code.ts";

export type Severity = "error" | "warning" | "note";

/** A place in a model. */
export interface Place {
  /** From the outermost graph inwards: `["main", 'If "gate"', "then_branch", 'node 4 "pool"']`. */
  readonly path: readonly string[];
  /** The node in ONNX text syntax. */
  readonly text?: string;
  /** The part of `text` that the finding is about. */
  readonly label?: { readonly start: number; readonly length: number; readonly text: string };
}

/** One thing that the user should know about a model. Plain data, with names from the model unescaped. */
export interface Finding {
  readonly code: Code;
  readonly severity: Severity;
  readonly message: string;
  readonly place?: Place;
  /** What to do about it. */
  readonly help?: string;
  /** How many places have this same finding; `place` is the first. One when absent. */
  readonly count?: number;
}

export const isError = ({ severity }: Finding): boolean => severity === "error";

/** Collects findings and groups the repeats. */
export class Findings {
  /** How often `add` was called. */
  addedCount = 0;
  private readonly groups = new Map<string, Finding & { count: number }>();

  /** `place` is called for the first of a group only. */
  add(finding: Finding, place?: () => Place): void {
    this.addedCount++;
    const key = `${finding.code} ${finding.message}`;
    const group = this.groups.get(key);
    if (group) group.count += finding.count ?? 1;
    else this.groups.set(key, { ...finding, ...(place && { place: place() }), count: finding.count ?? 1 });
  }

  get hasErrors(): boolean {
    return this.list().some(isError);
  }

  /** Errors first, and otherwise in the order of finding. */
  list(): Finding[] {
    const order: Severity[] = ["error", "warning", "note"];
    return [...this.groups.values()].sort((a, b) => order.indexOf(a.severity) - order.indexOf(b.severity));
  }
}
