import { refuse } from "../../diagnostics/error.ts";
import type { Attribute } from "../../graph/attribute.ts";
import { attributeOf } from "../../graph/builder.ts";
import type { CustomDefinition } from "../../graph/custom-definition.ts";
import type { Facts } from "../../graph/facts.ts";
import { CallCopier } from "../../graph/function-call.ts";
import { forEachNode, graphsOf } from "../../graph/graph.ts";
import type { LocalFunction } from "../../graph/model.ts";
import type { Node, Ports } from "../../graph/node.ts";
import type { Primitives } from "../../graph/primitives.ts";
import { Value } from "../../graph/value.ts";
import {
  type AttributeSpec,
  LATEST_OPSET,
  type OpId,
  opIdOf,
  type Parameter,
  parameterAt,
  type Signature,
  signatureOf,
} from "../../schema/signature.ts";
import { asTensorType, shapesClash, typeText } from "../../tensor/value-type.ts";
import { type DefinitionFile, functionsIn, requireSound, type WrittenFunction } from "./read.ts";

/** The most nodes of a definition once those that it calls are written out, and the longest chain of such calls. */
const MAX_BODY_NODES = 100_000;
const MAX_CALL_DEPTH = 200;

type Functions = ReadonlyMap<OpId, WrittenFunction>;

const idOf = ({ domain, name }: LocalFunction): OpId => opIdOf(domain, name);

/** Within a definition, a standard operator means what the standard says, even if the user has defined it too. */
const calleeOf = (node: Node, functions: Functions): WrittenFunction | undefined =>
  node.signature ? undefined : functions.get(opIdOf(node.domain, node.opType));

function signatureFor(local: LocalFunction): Signature {
  const { types } = (signatureOf("Identity", LATEST_OPSET) as Signature).inputs[0];
  const parameter = ({ name }: Value): Parameter => ({ name, typeVariable: name, types, arity: "optional" });
  const attributes = new Map<string, AttributeSpec>();
  const declare = (name: string, kind: string | undefined = "int"): unknown =>
    attributes.set(name, { name, kind, required: false, default: undefined } as AttributeSpec);
  for (const name of local.attributeNames) declare(name);
  forEachNode(local.body, (node) => {
    for (const attribute of node.attributes)
      if (attribute.kind === "reference") declare(attribute.value.target, attribute.value.kind);
  });
  for (const { name, kind } of local.defaults) declare(name, kind);
  const [inputs, outputs] = [local.body.inputs.map(parameter), local.body.outputs.map(parameter)];
  const counts = { minInputs: 0, maxInputs: inputs.length, minOutputs: 1, maxOutputs: outputs.length };
  const { domain, name: opType } = local;
  return {
    id: idOf(local),
    domain,
    opType,
    since: 1,
    deprecated: false,
    hasBody: true,
    inputs,
    outputs,
    attributes,
    ...counts,
  };
}

/** The copies get their names when they enter a model. */
class BodyCopier extends CallCopier {
  protected override newValue(): Value {
    return new Value("");
  }
}

/** A call must give what the body cannot do without, and in the kind that the body reads. */
function requireComplete(copy: Node, original: Node, call: Node): void {
  const lacking = original.inputs.find(
    (input, i) => input && !copy.inputs[i] && parameterAt(copy.signature?.inputs ?? [], i)?.arity !== "optional",
  );
  if (lacking && copy.signature) refuse("missing-input", `${call.opType} needs its input ${lacking.name}`, "pass it");
  for (const attribute of original.attributes) {
    if (attribute.kind !== "reference") continue;
    const { target, kind } = attribute.value;
    const given = copy.attribute(attribute.name)?.kind;
    if (!given && (copy.is("Constant") || copy.signature?.attributes.get(attribute.name)?.required))
      refuse(
        "missing-attribute",
        `${call.opType} needs the attribute ${target}`,
        "give it a default in the definition",
      );
    if (given && kind && given !== kind && given !== "reference")
      refuse(
        "attribute-type",
        `attribute ${target} of ${call.opType} must be ${kind}, not ${given}`,
        "correct the definition",
      );
  }
}

/** A subgraph declares its types once, and each call may bring others. */
function requireTrueDeclarations(copy: Node, call: Node, facts: Facts): void {
  for (const output of copy.subgraphs.flatMap(graphsOf).flatMap(({ outputs }) => outputs)) {
    const [declared, actual] = [asTensorType(output.declared), asTensorType(facts.type(output))];
    if (!declared?.element || !actual?.element) continue;
    if (declared.element === actual.element && !shapesClash(declared.shape, actual.shape)) continue;
    const message = `a subgraph in the definition of ${call.opType} declares ${typeText(declared)}, and gives ${typeText(actual)}`;
    refuse("declared-type", message, "correct the type of that output, or leave it out");
  }
}

/** Adds the function's body for one call to `op`, with the other definitions that it calls written out. */
function writeCall(op: Primitives, node: Node, local: LocalFunction, functions: Functions): Ports {
  const standardDefaults = [...(node.signature?.attributes.values() ?? [])].flatMap((spec): Attribute[] =>
    spec.default === undefined ? [] : [attributeOf(spec.name, spec.kind, spec.default)],
  );
  const copier = new BodyCopier({ node, callee: { ...local, defaults: [...standardDefaults, ...local.defaults] } });
  for (const original of local.body.nodes()) {
    const copy = copier.node(original);
    requireComplete(copy, original, node);
    const callee = calleeOf(copy, functions);
    const results = callee ? writeCall(op, copy, callee.local, functions) : op.adopt(copy).outputs;
    if (!callee && copy.hasSubgraphs) requireTrueDeclarations(copy, node, op.facts);
    for (const [i, output] of original.outputs.entries()) if (output) copier.twins.set(output, results[i]);
  }
  return local.body.outputs.map((output) => copier.twinOf(output));
}

/** For each function, itself and those that it calls at any depth. Throws for recursion and for endless growth. */
function closuresOf(functions: Functions): Map<WrittenFunction, Set<WrittenFunction>> {
  const closures = new Map<WrittenFunction, Set<WrittenFunction>>();
  const sizes = new Map<WrittenFunction, number>();
  const visit = (written: WrittenFunction, callers: readonly WrittenFunction[]): void => {
    if (callers.includes(written)) written.fail("the function calls itself", "write the repetition with Loop");
    if (callers.length > MAX_CALL_DEPTH) written.fail(`calls are more than ${MAX_CALL_DEPTH} deep`, "use fewer levels");
    if (closures.has(written)) return;
    const closure = new Set([written]);
    let size = 0;
    forEachNode(written.local.body, (node) => {
      const callee = calleeOf(node, functions);
      if (callee) visit(callee, [...callers, written]);
      for (const inner of (callee && closures.get(callee)) ?? []) closure.add(inner);
      size += (callee && sizes.get(callee)) ?? 1;
    });
    if (size > MAX_BODY_NODES) written.fail(`the body grows past ${MAX_BODY_NODES} nodes`, "use Loop for repetition");
    closures.set(written, closure);
    sizes.set(written, size);
  };
  for (const written of functions.values()) visit(written, []);
  return closures;
}

/** The definitions in some files, and the models that hold their bodies. `vendors` may be called too. */
export function readDefinitions(files: readonly DefinitionFile[], vendors: readonly OpId[]): UserDefinitions {
  const functions = new Map<OpId, WrittenFunction>();
  for (const written of files.flatMap(functionsIn)) {
    if (functions.has(idOf(written.local))) written.fail("another file defines it too", "remove one of the two");
    functions.set(idOf(written.local), written);
  }
  const known = [...functions.keys(), ...vendors];
  for (const written of functions.values()) requireSound(written, known);
  const closures = closuresOf(functions);
  const definitions = Array.from(functions.values(), (written): CustomDefinition => {
    const { local } = written;
    return {
      signature: signatureFor(local),
      body: (op, node) => writeCall(op, node, local, functions),
      asFunctions: (copies) => Array.from(closures.get(written) ?? [], ({ copy }) => copy(copies)),
    };
  });
  return { definitions, written: [...functions.values()] };
}

export interface UserDefinitions {
  readonly definitions: readonly CustomDefinition[];
  readonly written: readonly WrittenFunction[];
}
