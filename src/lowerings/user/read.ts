import { decodeModel } from "../../codec/decode-model.ts";
import { didYouMean } from "../../diagnostics/suggest.ts";
import type { FileCopies } from "../../graph/custom-definition.ts";
import { forEachNode, graphsOf } from "../../graph/graph.ts";
import { functionName, type LocalFunction, type Model } from "../../graph/model.ts";
import type { Node } from "../../graph/node.ts";
import { unknownAttributeOf } from "../../graph/unknown-attribute.ts";
import { LATEST_OPSET, operatorsOf, opIdOf, versionsOf } from "../../schema/signature.ts";
import { memorySource } from "../../tensor/bytes.ts";
import { parseText } from "../../text/parse.ts";
import { definitionError } from "../../text/tokens.ts";

/** Functions in ONNX text syntax or, if the name ends in `.onnx`, a model whose local functions are meant. */
export interface DefinitionFile {
  /** What errors call the file. */
  readonly name: string;
  readonly contents: string | Uint8Array;
}

/** A function as its user wrote it. */
export interface WrittenFunction {
  readonly local: LocalFunction;
  /** The model that holds the functions of its file. */
  readonly holder: Model;
  /** Another copy, which a model may take in and change. */
  copy(copies: FileCopies): LocalFunction;
  /** Throws an error that has the file, and the line of the node or else of the function. */
  fail(message: string, help: string, node?: Node): never;
}

/** A text is parsed whole, which takes a few seconds at this size. */
const MAX_TEXT_LENGTH = 16 << 20;

export function functionsIn({ name, contents }: DefinitionFile): WrittenFunction[] {
  const isModel = typeof contents !== "string" && /\.onnx$/i.test(name);
  if (!isModel && contents.length > MAX_TEXT_LENGTH)
    throw definitionError(name, undefined, "the text is longer than 16 MiB", "give large functions as an .onnx file");
  const { bytes, functions: lines = [] } = isModel
    ? { bytes: contents }
    : parseText(typeof contents === "string" ? contents : new TextDecoder().decode(contents), name);
  const decode = (): Model => decodeModel(memorySource(bytes));
  const holder = decode();
  const [twice] = holder.hiddenFunctions;
  if (twice) throw definitionError(name, undefined, `${functionName(twice)} is defined twice`, "remove one of them");
  if (holder.functions.size === 0)
    throw definitionError(name, undefined, "it defines no function", "docs/define.md shows how to write one");
  return Array.from(holder.functions, ([key, local], i) => ({
    local,
    holder,
    copy(copies) {
      if (!copies.has(holder)) copies.set(holder, decode());
      return copies.get(holder)?.functions.get(key) as LocalFunction;
    },
    fail(message, help, node): never {
      const outermost = node && local.body.nodes().find((candidate) => holds(candidate, node));
      const line = (outermost && lines[i]?.nodeLines[outermost.index]) ?? lines[i]?.line;
      throw definitionError(name, line, `in ${functionName(local)}, ${message}`, help);
    },
  }));
}

const holds = (outer: Node, node: Node): boolean =>
  outer === node || outer.subgraphs.some((graph) => graph.nodes().some((inner) => holds(inner, node)));

function requireKnownOperator({ fail }: WrittenFunction, node: Node, known: readonly string[]): void {
  const { opType, domain, opset } = node;
  if (domain === "" && opset === 0) fail("the opset is not stated", 'put <opset_import: ["": 18]> before the function');
  if (domain === "" && opset > LATEST_OPSET)
    fail(`opset ${opset} is newer than we know`, `use ${LATEST_OPSET} or less`);
  if (node.signature || known.includes(opIdOf(domain, opType))) return;
  const [first] = versionsOf(opType, domain);
  if (first) fail(`opset ${opset} has no ${opType}`, `import opset ${first.since} or later`, node);
  const help = didYouMean(opIdOf(domain, opType), [...operatorsOf(""), ...known]) ?? "define it too";
  fail(`${opIdOf(domain, opType)} is no operator`, help, node);
}

/** Throws for what would make the body meaningless. `known` are the operators outside the standard that have one. */
export function requireSound(written: WrittenFunction, known: readonly string[]): void {
  const { local, holder, fail } = written;
  if (local.overload) fail("overloads cannot be defined", "give the function a name of its own");
  const attributes = [...local.attributeNames, ...local.defaults.map(({ name }) => name)];
  forEachNode(local.body, (node) => {
    requireKnownOperator(written, node, known);
    const unknown = unknownAttributeOf(node);
    if (unknown)
      fail(`${node.opType} has no attribute ${unknown} at opset ${node.opset}`, "remove or correct it", node);
    for (const attribute of node.attributes) {
      if (attribute.kind === "reference" && !attributes.includes(attribute.value.target))
        fail(`@${attribute.value.target} is not declared`, "list it in <...> after the function's name", node);
    }
  });
  const graphs = graphsOf(local.body);
  for (const { kind, value, node, graph } of holder.irregularities) {
    if (kind === "out-of-order" || !graphs.includes(graph)) continue;
    const fault = kind === "undefined-value" ? "is not defined" : "is defined twice";
    fail(`"${value.name}" ${fault}`, "each value is an input, or the output of one node", node ?? value.users[0]);
  }
}
