import type { FuseResult } from "../../api/fuse.ts";
import type { Outline, RewriteResult } from "../../api/rewriting.ts";
import type { SimplifyResult } from "../../api/simplify.ts";
import type { VerifyResult } from "../../api/verify.ts";
import type { OnnxFnError } from "../../diagnostics/error.ts";
import type { Verification } from "../../verify/tally.ts";
import type { FileReport } from "../check-report.ts";
import { detailsText, TARGET_STATUS } from "../check-text.ts";
import { counted, errorText, grouped } from "../style.ts";
import { divergenceHeading, evidenceLines, outputErrorRows, scopeText } from "../verify-text.ts";
import { cardsSection, type Drawings } from "./cards.ts";
import { type Content, html, type Markup } from "./markup.ts";
import {
  badge,
  findingList,
  findingsSection,
  helpLine,
  listSection,
  operatorsSection,
  outlineTiles,
  page,
  placeBlock,
  type Sides,
  type Tile,
  tiles,
} from "./parts.ts";

// The entry of the bundle that the command line loads for --report. It may import only code that has no state.

const REWRITE_SIDES: Sides = ["Before", "After"];
const VERIFY_SIDES: Sides = ["First", "Second"];
const OUTCOME_TONES = { equivalent: "good", different: "error", undecided: "warning" } as const;
const FILE_TONES = { passed: "good", failed: "error", unreadable: "error" } as const;
const TARGET_TONES = { supported: "good", fallback: "warning", unsupported: "error" } as const;

function verificationTiles(verification: Verification | undefined): Tile[] {
  if (!verification) return [];
  const { distinct, partial, unevaluated, compared, largestError } = verification;
  const counts = [
    ["Evaluated", distinct - partial],
    ["Evaluated in part", partial],
    ["By definition or structure", unevaluated],
    ["Values compared", compared],
  ] as const;
  const shown = counts.flatMap(([label, count]): Tile[] => (count > 0 ? [[label, grouped(count)]] : []));
  return distinct > 0 ? [...shown, ["Largest error", errorText(largestError)]] : shown;
}

function rewriteStatus({ changed, verification }: RewriteResult, deviates: boolean): Markup {
  if (!changed) return badge("note", "nothing to rewrite");
  if (!verification) return badge("warning", "not verified");
  if (deviates) return badge("warning", "numbers change");
  if (verification.distinct === 0) return badge("good", "rewritten");
  return badge("good", verification.partial + verification.unevaluated > 0 ? "verified in part" : "verified");
}

export function rewritePage(result: RewriteResult | FuseResult | SimplifyResult, drawings: Drawings): string {
  const { model, before, after, verification, findings, expanded, inlined } = result;
  const isFusion = "fused" in result;
  // The tally covers only the rewrites that passed, and would mislead beside one that did not.
  const deviates = drawings.samples.some(({ verdict }) => verdict?.outcome === "different");
  const prospects = isFusion ? result.atHigherOpset : [];
  const weights = "weightBytes" in result ? result.weightBytes : undefined;
  const sizeTiles: Tile[] = weights
    ? [["Bytes of weights", `${grouped(weights.before)} → ${grouped(weights.after)}`]]
    : [];
  const command = isFusion ? "fuse" : weights ? "simplify" : "expand";
  return page({ command, subject: model.name, status: rewriteStatus(result, deviates) }, [
    tiles([...outlineTiles(before, after), ...sizeTiles, ...(deviates ? [] : verificationTiles(verification))]),
    findingsSection(findings),
    operatorsSection(before, after, REWRITE_SIDES),
    listSection(
      "Inlined functions",
      inlined.map(({ name, count }) => [name, counted(count, "call")]),
    ),
    listSection(
      "Simplifications",
      result.simplified.map(({ rule, count }) => [rule, counted(count, "place")]),
    ),
    listSection(
      "Corrected bodies",
      expanded.flatMap(({ operator, correction }) =>
        correction ? [[operator, `The documented body ${correction}.`]] : [],
      ),
    ),
    listSection(
      "A higher opset would add",
      prospects.map(({ operator, count, opset }) => [operator, `${counted(count, "place")}, with --opset ${opset}`]),
    ),
    cardsSection("Rewrites", drawings, REWRITE_SIDES),
  ]);
}

export function failurePage(command: string, subject: string, error: OnnxFnError): string {
  const { failure, findings, help } = error;
  const status = badge(failure === "undecided" ? "warning" : "error", failure.replace("-", " "));
  return page({ command, subject, status }, [
    html`<p>No model was written.</p>`,
    findings.length > 0 ? [helpLine(help), findingsSection(findings)] : findingsSection([error.toFinding()]),
  ]);
}

function partingSection(result: VerifyResult): Content {
  const { parting, models } = result;
  const heading = divergenceHeading(result);
  if (!parting || !heading) return undefined;
  return html`<div class="finding"><p>${heading}</p>
    ${[parting.first, parting.second].map((place, i) => place && placeBlock(place, models[i]))}
    ${parting.reason && html`<p><b>On their own:</b> ${parting.reason}</p>`}</div>`;
}

export function verifyPage(result: VerifyResult, [first, second]: readonly Outline[], drawings: Drawings): string {
  const { outcome, reason, help, models, identical, regions } = result;
  const status = badge(OUTCOME_TONES[outcome], outcome);
  return page({ command: "verify", subject: models.join(" and "), status }, [
    tiles([
      ...outlineTiles(first, second),
      ["Identical nodes", grouped(identical.nodes)],
      ["Equal regions", grouped(regions.count)],
    ]),
    html`<section><h2>Verdict</h2><div class="card"><div class="finding"><p>${status}${scopeText(result)} ${reason}</p>
      ${evidenceLines(result).map((line) => html`<p>${line.trim()}</p>`)}${helpLine(help)}</div>
      ${partingSection(result)}</div></section>`,
    listSection("Outputs", outputErrorRows(result)),
    operatorsSection(first, second, VERIFY_SIDES),
    cardsSection("Regions", drawings, VERIFY_SIDES),
  ]);
}

function fileCard(report: FileReport): Markup {
  const { file, status, findings, targets = [] } = report;
  const verdicts = targets.map(
    ({ name, status, basis }) => html`<p>${badge(TARGET_TONES[status], name)} ${TARGET_STATUS[status]}
      <span class="quiet">(${basis})</span></p>`,
  );
  return html`<article class="card"><header><h3>${badge(FILE_TONES[status], status)} ${file}</h3>
    <p>${detailsText(report)}</p></header>
    ${targets.length > 0 && html`<div class="finding">${verdicts}</div>`}${findingList(findings)}</article>`;
}

/** The files that did not pass come first. */
export function checkPage(reports: readonly FileReport[]): string {
  const [failed, unreadable, passed] = (["failed", "unreadable", "passed"] as const).map((status) =>
    reports.filter((report) => report.status === status),
  );
  const subject = reports.length === 1 ? reports[0].file : counted(reports.length, "model");
  const status = passed.length === reports.length ? badge("good", "passed") : badge("error", "failed");
  return page({ command: "check", subject, status }, [
    reports.length > 1 &&
      tiles([
        ["Passed", grouped(passed.length)],
        ["Failed", grouped(failed.length)],
        ["Unreadable", grouped(unreadable.length)],
      ]),
    html`<section>${[...failed, ...unreadable, ...passed].map(fileCard)}</section>`,
  ]);
}
