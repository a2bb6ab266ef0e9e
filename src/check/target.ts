import type { Finding } from "../diagnostics/finding.ts";
import { isError } from "../diagnostics/finding.ts";
import type { Facts } from "../graph/facts.ts";
import type { Model } from "../graph/model.ts";
import { trial } from "../legalize/phases.ts";
import { basisOf, externalDataFindings, targetFindings, unreliableFindings } from "../targets/findings.ts";
import type { Target } from "../targets/index.ts";
import { asObstacles, expandCommand } from "./remedy.ts";
import type { TargetVerdict } from "./result.ts";

const isFallback = ({ code }: Finding): boolean => code === "cpu-fallback";

/** Gives each finding that `expand --target` would clear that command as its help. */
function withRemedies(findings: readonly Finding[], remaining: readonly Finding[], command: string): Finding[] {
  const persists = new Set(remaining.map(({ message }) => message));
  if (remaining.some(isError)) {
    const known = new Set(findings.map(({ message }) => message));
    const verdict: Finding = {
      code: "no-remedy",
      severity: "note",
      message: `\`${command}\` would refuse`,
      help: "export the model without what stands in the way, or choose another runtime",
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
  readonly file: string;
  /** Another copy to try a rewrite on. Undefined for an invalid model, which no such command would mend. */
  readonly fresh: (() => Model) | undefined;
}

export function checkTarget(subject: Subject, target: Target): { verdict: TargetVerdict; findings: Finding[] } {
  const { model, facts, file, fresh } = subject;
  const findings = [
    ...targetFindings(model, target, facts),
    ...externalDataFindings(model, target),
    ...unreliableFindings(model, target, facts),
  ];
  const status =
    findings.some(isError) || !fresh ? "unsupported" : findings.some(isFallback) ? "fallback" : "supported";
  const verdict = { name: target.name, status, basis: basisOf(target) } as const;
  if (status === "supported" || !fresh) return { verdict, findings };
  const embeds = findings.some(({ code }) => code === "target-external-data") ? " --embed-data" : "";
  const command = expandCommand(file, "--target", target.name) + embeds;
  return { verdict, findings: withRemedies(findings, trial(fresh(), { target }), command) };
}
