import { buildBody, type CustomDefinition } from "../graph/custom-definition.ts";
import { functionKey, type Model } from "../graph/model.ts";
import { Node, type Operator } from "../graph/node.ts";
import { Primitives } from "../graph/primitives.ts";
import { LATEST_OPSET } from "../schema/signature.ts";
import { Inference } from "./inference.ts";

/** Gives each operator outside the standard its definition, if there is one. A local function of its name wins. */
export function attachDefinitions(model: Model, find: (operator: Operator) => CustomDefinition | undefined): void {
  for (const operator of model.customOperators) {
    const isLocal = model.functions.has(functionKey(operator.domain, operator.opType, operator.overload));
    const definition = isLocal || operator.overload ? undefined : find(operator);
    if (definition) attach(operator, definition);
  }
}

export function attach(operator: Operator, definition: CustomDefinition): void {
  operator.definition = {
    ...definition,
    bodyFor({ outputs, attributes }, inputs) {
      const facts = new Inference();
      const op = new Primitives(LATEST_OPSET, facts);
      const results = buildBody(definition, op, new Node(operator, inputs, outputs, attributes));
      return { fragment: op.finish(results), facts };
    },
  };
}
