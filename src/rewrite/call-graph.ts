import { OnnxFnError } from "../diagnostics/error.ts";
import type { FunctionCall } from "../graph/function-call.ts";
import { forEachNode, type Graph } from "../graph/graph.ts";
import { placeOf } from "../graph/locate.ts";
import type { LocalFunction, Model } from "../graph/model.ts";
import { functionName } from "../graph/model.ts";
import type { Value } from "../graph/value.ts";

/** The calls of local functions in a body and its subgraphs. */
export function callsIn(model: Model, body: Graph): FunctionCall[] {
  const calls: FunctionCall[] = [];
  if (model.functions.size === 0) return calls;
  forEachNode(body, (node) => {
    const callee = model.functionOf(node);
    if (callee) calls.push({ node, callee });
  });
  return calls;
}

/** The local functions, each after those that it calls. Throws for recursion, which ONNX forbids. */
export function calleesFirst(model: Model): LocalFunction[] {
  const order = new Set<LocalFunction>();
  const open = new Set<LocalFunction>();
  const path: { local: LocalFunction; calls: FunctionCall[] }[] = [];
  const enter = (local: LocalFunction): void => {
    if (order.has(local)) return;
    open.add(local);
    path.push({ local, calls: callsIn(model, local.body) });
  };
  for (const start of model.functions.values()) {
    enter(start);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const call = top.calls.pop();
      if (!call) {
        order.add(top.local);
        open.delete(top.local);
        path.pop();
      } else if (open.has(call.callee)) {
        throw new OnnxFnError("recursive-function", "refused", `function ${functionName(call.callee)} is recursive`, {
          place: placeOf(call.node),
          help: "ONNX forbids recursion; write the repetition with Loop",
        });
      } else enter(call.callee);
    }
  }
  return [...order];
}

/** The inputs of functions that some call omits. What a node in the body means then depends on the call. */
export function omittedInputs(model: Model): Set<Value> {
  const omitted = new Set<Value>();
  for (const body of [
    model.graph,
    ...calleesFirst(model)
      .reverse()
      .map((local) => local.body),
  ]) {
    for (const { node, callee } of callsIn(model, body)) {
      for (const [i, formal] of callee.body.inputs.entries()) {
        const actual = node.inputs[i];
        if (!actual || omitted.has(actual)) omitted.add(formal);
      }
    }
  }
  return omitted;
}
