import { buildBody, type CustomDefinition, notCovered } from "../graph/custom-definition.ts";
import { Primitives } from "../graph/primitives.ts";
import { isMisfit, typeGroupsOf, typeNamesOf } from "../graph/type-groups.ts";
import { LATEST_OPSET, type OpId, opIdOf, versionsOf } from "../schema/signature.ts";
import { castLowerings } from "./casts.ts";
import { CustomDefinitions } from "./custom-definitions.ts";
import { correctionFor, type Definition } from "./functions/definition.ts";
import { DEFINITIONS, definitionOf } from "./functions/index.ts";
import { RETIRED_DEFINITIONS } from "./functions/retired.ts";
import { ANY_OPERATOR, type Body, type Lowering, lowering } from "./lowering.ts";
import { decompositions } from "./primitives/index.ts";

/** The documented body, and the corrected one for the nodes that need it. */
function bodiesOf(definition: Definition, isLiteral: boolean): Lowering[] {
  const { opType, domain = "", documented, corrected } = definition;
  const options = { kind: "body", opset: domain ? LATEST_OPSET : "own", since: 1 } as const;
  const body = lowering(opIdOf(domain, opType), "as its documented body", documented, options);
  if (!corrected || isLiteral) return [body];
  const isWrong: NonNullable<Lowering["when"]>["holds"] = (node, facts) =>
    correctionFor(definition, new Primitives(domain ? LATEST_OPSET : node.opset, facts), node) !== undefined;
  const isRight: typeof isWrong = (node, facts) => !isWrong(node, facts);
  return [
    ...(corrected.applies ? [{ ...body, when: { text: "where it is right", holds: isRight } }] : []),
    {
      ...body,
      name: "as its corrected body",
      build: corrected.body,
      correction: corrected.reason,
      when: corrected.applies && { text: "where the documented one is wrong", holds: isWrong },
    },
  ];
}

function customBodyOf(definition: CustomDefinition): Lowering {
  const { signature } = definition;
  const build: Body = (op, node) => {
    const misfit = typeGroupsOf({ inputs: node.inputs, outputs: [] }, signature).find((group) =>
      isMisfit(group, op.facts),
    );
    if (misfit) notCovered(node, `${typeNamesOf(misfit, op.facts).join(" with ")} for ${misfit.parameter.name}`);
    const isIdle = (i: number): boolean => node.outputs.length > 1 && node.outputs[i]?.useCount === 0;
    return buildBody(definition, op, node).map((result, i) => (isIdle(i) ? undefined : result));
  };
  return lowering(signature.id, "as its body", build, { kind: "body", definition });
}

/** Every way to write each operator. One is made for each call, and builds its tables only when they are needed. */
export class Registry {
  /** The documented bodies are taken even where they are wrong. */
  readonly isLiteral: boolean;
  readonly custom: CustomDefinitions;
  private readonly bodies = new Map<OpId, readonly Lowering[]>();
  private byOperator: Map<OpId, Lowering[]> | undefined;

  constructor(isLiteral = false, userDefinitions: readonly CustomDefinition[] = []) {
    this.custom = new CustomDefinitions(userDefinitions);
    this.isLiteral = isLiteral;
  }

  /** The bodies that define an operator. At most one of them applies to a node. */
  bodiesOf(operator: OpId): readonly Lowering[] {
    let bodies = this.bodies.get(operator);
    if (!bodies) {
      const definition = definitionOf(operator);
      const custom = definition || versionsOf(operator).length > 0 ? undefined : this.custom.all().get(operator);
      bodies = definition ? bodiesOf(definition, this.isLiteral) : custom ? [customBodyOf(custom)] : [];
      const override = this.custom.overrideOf(operator);
      // It is no `definition` of the operator, so it is verified against the kernel.
      if (override) bodies = [lowering(operator, "as your definition", override.body, { kind: "body", since: 1 })];
      this.bodies.set(operator, bodies);
    }
    return bodies;
  }

  /** The other lowerings of an operator. With `ANY_OPERATOR`, those that fit every operator. */
  decompositionsOf(operator: OpId): readonly Lowering[] {
    return this.custom.overrideOf(operator) ? [] : (this.decompositions().get(operator) ?? []);
  }

  /** The operators that have a body. */
  definedOperators(): OpId[] {
    const own = [...DEFINITIONS, ...RETIRED_DEFINITIONS].map(({ domain = "", opType }) => opIdOf(domain, opType));
    return [...own, ...this.custom.added.map(({ signature }) => signature.id)];
  }

  /** The operators that have a lowering of their own, in alphabetical order. */
  operators(): OpId[] {
    const custom = Array.from(this.custom.all().values(), ({ signature }) =>
      opIdOf(signature.domain, signature.opType),
    );
    const all = new Set([...this.definedOperators(), ...this.decompositions().keys(), ...custom]);
    return [...all].filter((operator) => operator !== ANY_OPERATOR).sort();
  }

  private decompositions(): Map<OpId, Lowering[]> {
    if (this.byOperator) return this.byOperator;
    this.byOperator = new Map();
    for (const entry of [...decompositions(), ...castLowerings()])
      for (const operator of entry.operators)
        this.byOperator.set(operator, [...(this.byOperator.get(operator) ?? []), entry]);
    return this.byOperator;
  }
}
