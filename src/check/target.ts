import type { Finding } from "../diagnostics/finding.ts";
import { isError } from "../diagnostics/finding.ts";
import type { Facts } from "../graph/facts.ts";
import type { Model } from "../graph/model.ts";
import { dryRun } from "../legalize/dry-run.ts";
import { basisOf, externalDataFindings, targetFindings, unreliableFindings } from "../targets/findings.ts";
import type { Target } from "../targets/index.ts";
import { asObstacles, expandCommand } from "./remedy.ts";
import type { TargetVerdict } from "./result.ts";

const isFallback = ({ code }: Finding): boolean => code === "cpu-fallback";

/** What the user can do about the findings that `expand --target` would leave. */
function wayOut(remaining: readonly Finding[]): string {
  if (remaining.some(({ code }) => code === "needs-fixed-shape"))
    return "fix the input sizes with --shape or --dim, and check again";
  return "give the operator a body with --define, export the model without it, or choose another runtime";
}

/** Gives each finding that `expand --target` would clear that command as its help. */
function withRemedies(findings: readonly Finding[], remaining: readonly Finding[], command: string): Finding[] {
  const persists = new Set(remaining.map(({ message }) => message));
  if (remaining.some(isError)) {
    const known = new Set(findings.map(({ message }) => message));
    const verdict: Finding = {
      code: "no-remedy",
      severity: "note",
      message: `\`${command}\` would refuse`,
      help: wayOut(remaining),
    };
    const obstacles = asObstacles(remaining.filter(({ message }) => !known.has(message)));
    return [...findings, verdict, ...obstacles];
  }
  return findings.map((finding) =>
    (isError(finding) || isFallback(finding)) && !persists.has(finding.message)
      ? { ...finding, help: `this fixes it: ${command}` }
      : finding,
  );
}

export interface Subject {
  readonly model: Model;
  readonly facts: Facts;
  /** The file and the flags with which it was read, as a shell takes them. */
  readonly modelWords: string;
  readonly isValid: boolean;
  /** Another copy to try a rewrite on. Undefined for a model with faults that no such command would mend. */
  readonly fresh: (() => Model) | undefined;
}

export function checkTarget(subject: Subject, target: Target): { verdict: TargetVerdict; findings: Finding[] } {
  const { model, facts, modelWords, isValid, fresh } = subject;
  const findings = [
    ...targetFindings(model, target, facts),
    ...externalDataFindings(model, target),
    ...unreliableFindings(model, target, facts),
  ];
  const status =
    findings.some(isError) || !isValid ? "unsupported" : findings.some(isFallback) ? "fallback" : "supported";
  const verdict = { name: target.name, status, basis: basisOf(target) } as const;
  if (!fresh || !findings.some((finding) => isError(finding) || isFallback(finding))) return { verdict, findings };
  const embeds = findings.some(({ code }) => code === "target-external-data") ? " --embed-data" : "";
  const command = expandCommand(modelWords, "--target", target.name) + embeds;
  return { verdict, findings: withRemedies(findings, dryRun(fresh(), { target }), command) };
}
