import type { Findings } from "../diagnostics/finding.ts";
import { forEachNode, type Graph } from "../graph/graph.ts";
import type { Model, OpsetImport } from "../graph/model.ts";
import { operatorOf } from "../graph/node.ts";
import { latestOpsetOf, normalDomain, STANDARD_DOMAINS } from "../schema/signature.ts";
import { irVersionOfOpset } from "./ir-content.ts";

function usesDefaultDomain(body: Graph): boolean {
  let isUsed = false;
  forEachNode(body, ({ domain }) => {
    isUsed ||= domain === "";
  });
  return isUsed;
}

const isDefault = ({ domain }: OpsetImport): boolean => normalDomain(domain) === "";

function withOpset(imports: OpsetImport[], version: number, body: Graph): OpsetImport[] {
  if (!imports.some(isDefault)) return usesDefaultDomain(body) ? [...imports, { domain: "", version }] : imports;
  if (imports.every((entry) => !isDefault(entry) || entry.version === version)) return imports;
  return imports.map((entry) => (isDefault(entry) ? { domain: entry.domain, version } : entry));
}

function editImports(model: Model, edit: (imports: OpsetImport[], body: Graph) => OpsetImport[]): void {
  for (const holder of [model, ...model.functions.values()]) {
    const edited = edit(holder.imports, "body" in holder ? holder.body : holder.graph);
    model.isModified ||= edited !== holder.imports;
    holder.imports = edited;
  }
}

/** Gives another version to the imports and the nodes of a domain. Version 0 drops the imports. */
function moveDomain(model: Model, domain: string, version: number): void {
  model.forEachNode((node) => {
    if (node.domain === domain) node.operator = operatorOf(node.opType, version, domain);
  });
  const moved = version > 0 ? [{ domain, version }] : [];
  editImports(model, (imports) => imports.flatMap((entry) => (entry.domain === domain ? moved : entry)));
}

/** Sets the version of the default domain, in either spelling, in the model and its functions. */
export function importOpset(model: Model, version: number): void {
  editImports(model, (imports, body) => withOpset(imports, version, body));
}

/** Drops the imports of domains outside the standard that nothing uses. Some runtimes refuse a domain that they lack. */
export function dropUnusedVendorImports(model: Model): void {
  if (model.hasTraining) return;
  const used = new Set([...STANDARD_DOMAINS, ...Array.from(model.functions.values(), ({ domain }) => domain)]);
  model.forEachNode(({ domain }) => used.add(domain));
  const isUsed = ({ domain }: OpsetImport): boolean => used.has(normalDomain(domain));
  editImports(model, (imports) => (imports.every(isUsed) ? imports : imports.filter(isUsed)));
}

/**
 * For each other standard domain that is too new for the IR version: drops its import if nothing uses it, and
 * otherwise imports the oldest version that selects the same operators.
 */
export function relaxImports(model: Model, irVersion: number, findings: Findings): void {
  for (const { domain, version } of model.imports) {
    if (normalDomain(domain) === "" || irVersionOfOpset(version, domain) <= irVersion) continue;
    let needed = 0;
    model.forEachNode((node) => {
      if (node.domain === domain) needed = Math.max(needed, node.signature?.since ?? version);
    });
    if (needed >= version || (version > (latestOpsetOf(domain) ?? 0) && needed > 0)) continue;
    moveDomain(model, domain, needed);
    findings.add({
      code: "import-relaxed",
      severity: "note",
      message:
        needed > 0
          ? `${domain} is imported at version ${needed} instead of ${version}, which selects the same operators`
          : `the import of ${domain} ${version} was dropped: nothing uses it`,
    });
  }
}

/** Lowers the import of another domain to the target's limit, if that selects the same operator versions. */
export function lowerImport(model: Model, domain: string, limit: number): void {
  let isSame = true;
  model.forEachNode((node) => {
    if (node.domain !== domain) return;
    isSame &&= node.signature !== undefined && operatorOf(node.opType, limit, domain).signature === node.signature;
  });
  if (isSame) moveDomain(model, domain, limit);
}
