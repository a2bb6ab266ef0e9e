import { unlessRefused } from "../../diagnostics/error.ts";
import type { Attribute } from "../../graph/attribute.ts";
import type { Setting } from "../../graph/builder.ts";
import type { CustomDefinition } from "../../graph/custom-definition.ts";
import type { Facts } from "../../graph/facts.ts";
import { Node, type Operator } from "../../graph/node.ts";
import { Primitives } from "../../graph/primitives.ts";
import { Value } from "../../graph/value.ts";
import { attach } from "../../infer/definitions.ts";
import { Inference } from "../../infer/inference.ts";
import { traitsOf } from "../../operators/traits.ts";
import { LATEST_OPSET } from "../../schema/signature.ts";
import { numbersOf } from "../../tensor/tensor.ts";
import { arithmeticBehind, isArithmetic, kindOf, operatorsOfKind } from "../derived/anchors.ts";
import type { Finder, Proposal } from "../proposal.ts";
import { nodeCountOf } from "../region.ts";
import { constantOf, innermost, uniformNumber } from "../view/operators.ts";

// Nothing is known of a user's operator but its body. So each input is looked for behind the anchors that the body has
// on the way to it, each attribute among the numbers that are met there, and every combination is a guess.

const MOST_GUESSES = 256;
const MOST_PATHS = 64;
/** A model may spell a body in more nodes, with casts, reshapes and computed sizes. */
const NODES_PER_BODY_NODE = 6;
const SPARE_NODES = 24;

/** The kinds of the anchors from the result backwards. */
type Path = readonly string[];

/** Where the body reads an attribute of the call. */
interface Reference {
  readonly target: string;
  readonly node: Node;
  readonly name: string;
}

/** Each path from the result, with the values that arithmetic alone separates from its end. */
function pathsFrom(result: Value): { path: Path; behind: Value[] }[] {
  const steps = [{ path: [] as Path, behind: arithmeticBehind([result]) }];
  for (const { path, behind } of steps) {
    for (const { producer } of behind) {
      if (!producer?.inputs.length || isArithmetic(kindOf(producer)) || traitsOf(producer).readsFormOnly) continue;
      if (steps.length < MOST_PATHS)
        steps.push({ path: [...path, kindOf(producer)], behind: arithmeticBehind(producer.inputs) });
    }
  }
  return steps;
}

function valuesAlong(start: readonly Value[], path: Path): readonly Value[] {
  let behind = start;
  for (const kind of path) {
    const further: Value[] = [];
    for (const { producer } of behind)
      if (producer && kindOf(producer) === kind) further.push(...arithmeticBehind(producer.inputs));
    behind = further;
  }
  return behind;
}

/** A number of the body may show in the model as itself, inverted or negated. */
function settingsFor({ node, name }: Reference, values: readonly Value[], facts: Facts): Setting[] {
  if (!node.is("Constant")) {
    const alike = values.flatMap(({ producer }) => (producer?.id === node.id ? [producer] : []));
    return alike.map((other) => other.attribute(name) ?? other.signature?.attributes.get(name)?.default);
  }
  const constants = values.flatMap((value) => constantOf(value, facts) ?? []).filter(({ type }) => type !== "string");
  if (name === "value") return constants;
  if (name.endsWith("s")) return constants.map(numbersOf);
  const numbers = constants.flatMap((tensor) => uniformNumber(tensor) ?? []);
  if (name === "value_int") return numbers.filter(Number.isInteger);
  return [...numbers, ...numbers.map((number) => 1 / number), ...numbers.map((number) => -number), 1, 0];
}

function* combinations<Item>([first, ...rest]: readonly (readonly Item[])[]): Generator<Item[]> {
  if (!first) yield [];
  else for (const tail of combinations(rest)) for (const item of first) yield [item, ...tail];
}

/** Finds an operator that the user defined. Undefined for one that has several outputs or no domain of its own. */
export function userFinder(definition: CustomDefinition, version: number): Finder | undefined {
  const { id, domain, opType, inputs, outputs, attributes } = definition.signature;
  if (domain === "" || outputs.length !== 1) return undefined;
  const operator: Operator = { opType, domain, overload: "", opset: version, signature: undefined };
  attach(operator, definition);

  // The body is traced on a call that passes each attribute on as a reference to itself.
  const formals = inputs.map(() => new Value(""));
  const open = Array.from(
    attributes.values(),
    ({ name, kind }): Attribute => ({ name, kind: "reference", value: { target: name, kind } }),
  );
  const op = new Primitives(LATEST_OPSET, new Inference());
  const [result] = [
    unlessRefused(() => definition.body(op, new Node(operator, formals, [new Value("")], open))),
  ].flat();
  if (!result?.producer) return undefined;
  const steps = pathsFrom(result);
  const paths = formals.map((formal) => steps.filter(({ behind }) => behind.includes(formal)).map(({ path }) => path));
  if (paths.some(({ length }) => length === 0)) return undefined;
  const references = new Map<string, Reference>();
  const { nodes } = op.finish([result]);
  const mostNodes = nodes.reduce((sum, node) => sum + NODES_PER_BODY_NODE * nodeCountOf(node), SPARE_NODES);
  for (const node of nodes)
    for (const { kind, value, name } of node.attributes)
      if (kind === "reference") references.set(value.target, { target: value.target, node, name });

  // The longest paths are the likeliest to be missing.
  const longestFirst = steps.map(({ path }) => path).reverse();
  const hasEveryPath = (behind: readonly Value[]): boolean =>
    longestFirst.every((path) => valuesAlong(behind, path).length > 0);

  function* propose(output: Value, core: Node, behind: readonly Value[], facts: Facts): Generator<Proposal> {
    const along = new Map(steps.map(({ path }) => [path, valuesAlong(behind, path)]));
    const choices = paths.map(([first, ...others]) =>
      [...new Set(along.get(first))].filter(
        (value) => value !== output && others.every((path) => along.get(path)?.includes(value)),
      ),
    );
    const met = [...new Set([...along.values()].flat())];
    const settings = Array.from(references.values(), (reference) =>
      [...new Set([...settingsFor(reference, met, facts), undefined])].map(
        (setting) => [reference.target, setting] as const,
      ),
    );
    let count = 0;
    for (const chosen of combinations(settings)) {
      for (const inputs of combinations(choices)) {
        if (++count > MOST_GUESSES) return;
        const operands = { inputs, settings: Object.fromEntries(chosen) };
        yield { outputs: [output], anchor: core, operands: () => operands, forms: [definition.body], mostNodes };
      }
    }
  }
  const roots = operatorsOfKind(kindOf(innermost(result).producer));
  return {
    opType: id,
    operator,
    signs: roots,
    furtherSigns: steps.flatMap(({ path }) => path.slice(-1).map(operatorsOfKind)),
    proposer: (facts) => ({
      roots,
      propose: (output, core, behind) => (hasEveryPath(behind) ? propose(output, core, behind, facts) : []),
    }),
  };
}
