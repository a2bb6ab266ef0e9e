import { OnnxFnError } from "../diagnostics/error.ts";
import type { Model, OpsetImport } from "../graph/model.ts";
import { irVersionOfOpset } from "../legalize/ir-content.ts";
import { OLDEST_OPSET } from "../lowerings/versions/route.ts";
import { normalDomain, STANDARD_DOMAINS } from "../schema/signature.ts";
import { quoteOf } from "./hints.ts";
import type { Move } from "./lessons.ts";
import { probeOf } from "./probes.ts";
import type { Failure, Session } from "./session.ts";

/** Nearly every runtime takes one of these. */
const COMMON_OPSETS = [13, 9];

/** A runtime may lack any one operator, so the second is tried before the runner is called broken. */
const PROBE_OPERATORS = ["Relu", "Sigmoid"];

/** Finds, with models of one node, whether a runtime takes a model's opset and IR version at all. */
export class VersionProbe {
  /** An operator that the runtime has, once one has passed. */
  operator = PROBE_OPERATORS[0];
  private readonly session: Session;
  private highestOpset = 0;
  private highestIrVersion = 0;

  constructor(session: Session) {
    this.session = session;
  }

  /** The move to versions that it takes; undefined if it takes the model's. Throws if it takes nothing. */
  async moveFor(model: Model): Promise<Move | undefined> {
    const { irVersion, opset } = model;
    if (opset === 0 || (opset <= this.highestOpset && irVersion <= this.highestIrVersion)) return undefined;
    const failure = await this.failureAt(opset, irVersion, model.imports);
    if (!failure) return undefined;
    const released = Math.min(irVersion, irVersionOfOpset(opset));
    const domains = model.imports.filter(({ domain }) => normalDomain(domain) && STANDARD_DOMAINS.includes(domain));
    if ((released < irVersion || domains.length > 0) && !(await this.failureAt(opset, released))) {
      const changes = { irVersion: released, domains: Object.fromEntries(domains.map(({ domain }) => [domain, 1])) };
      const cause = released < irVersion ? `IR version ${irVersion}` : `the version of ${domains[0].domain}`;
      return { changes, cause: `${cause} is not supported`, remedy: "state older versions", failure };
    }
    let taken = await this.someOpset(opset);
    if (taken === undefined) {
      if (this.operator === PROBE_OPERATORS.at(-1)) throw brokenRunner(failure);
      this.operator = PROBE_OPERATORS[PROBE_OPERATORS.indexOf(this.operator) + 1];
      return this.moveFor(model);
    }
    if (taken > opset) {
      const cause = `opset ${opset} is not supported`;
      return { changes: { opset: { min: taken, max: taken } }, cause, remedy: `move to opset ${taken}`, failure };
    }
    for (let refused = opset; refused - taken > 1; ) {
      const middle: number = (refused + taken) >> 1;
      if (await this.failureAt(middle)) refused = middle;
      else taken = middle;
    }
    const changes = { opset: { max: taken }, irVersion: irVersionOfOpset(taken) };
    return { changes, cause: `no opset above ${taken} is supported`, remedy: "move to an older opset", failure };
  }

  private async someOpset(refused: number): Promise<number | undefined> {
    const others = COMMON_OPSETS.filter((opset) => opset !== refused && opset >= OLDEST_OPSET);
    // Each run of a broken runner makes the user wait, so the second operator gets the likeliest opset only.
    for (const opset of this.operator === PROBE_OPERATORS[0] ? others : others.slice(0, 1))
      if (!(await this.failureAt(opset))) return opset;
    return undefined;
  }

  private async failureAt(
    opset: number,
    irVersion = irVersionOfOpset(opset),
    imports: OpsetImport[] = [{ domain: "", version: opset }],
  ): Promise<Failure | undefined> {
    const failure = await this.session.failureOf(probeOf({ irVersion, imports }, this.operator), `opset ${opset}`);
    if (failure) return failure;
    this.highestOpset = Math.max(this.highestOpset, opset);
    this.highestIrVersion = Math.max(this.highestIrVersion, irVersion);
    return undefined;
  }
}

const brokenRunner = ({ message }: Failure): OnnxFnError =>
  new OnnxFnError("runner-broken", "bad-input", `the runner fails even on a model of one node: ${quoteOf(message)}`, {
    help: "run its command by hand on a model that works; it must end with status 0",
  });
