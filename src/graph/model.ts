import { opIdOf } from "../schema/signature.ts";
import type { ByteRange, ByteSource } from "../tensor/bytes.ts";
import type { StoredTensor } from "../tensor/stored-tensor.ts";
import type { Attribute } from "./attribute.ts";
import type { Fragment } from "./builder.ts";
import type { CustomDefinition } from "./custom-definition.ts";
import { forEachNode, Graph } from "./graph.ts";
import { Serials } from "./names.ts";
import type { Node, Operator } from "./node.ts";
import type { Value } from "./value.ts";

export interface OpsetImport {
  /** As the file spells it. */
  readonly domain: string;
  readonly version: number;
  /** Absent once the version has changed. */
  readonly origin?: ByteRange;
}

const LONGEST_SEARCHED = 16;

/** A list of imports is appended to or replaced, and never edited, so its index only has to catch up. */
const indexes = new WeakMap<readonly OpsetImport[], { count: number; entries: Map<string, OpsetImport> }>();

function lastImport(imports: readonly OpsetImport[], spelling: string): OpsetImport | undefined {
  if (imports.length <= LONGEST_SEARCHED) return imports.findLast(({ domain }) => domain === spelling);
  const index = indexes.get(imports) ?? { count: 0, entries: new Map<string, OpsetImport>() };
  indexes.set(imports, index);
  for (; index.count < imports.length; index.count++)
    index.entries.set(imports[index.count].domain, imports[index.count]);
  return index.entries.get(spelling);
}

/** The imported version of a domain; 0 if there is none. The plain spelling of the default domain wins. */
export function importedVersion(imports: readonly OpsetImport[], domain: string): number {
  return (lastImport(imports, domain) ?? (domain === "" ? lastImport(imports, "ai.onnx") : undefined))?.version ?? 0;
}

export interface LocalFunction {
  readonly domain: string;
  readonly name: string;
  readonly overload: string;
  imports: OpsetImport[];
  /** The attributes that have no default. */
  readonly attributeNames: readonly string[];
  readonly defaults: readonly Attribute[];
  readonly body: Graph;
}

/** A rule of the format that the file breaks and that loading worked around. `check` reports these. */
export interface Irregularity {
  readonly kind: "undefined-value" | "defined-twice" | "shadows-outer" | "out-of-order";
  readonly graph: Graph;
  readonly value: Value;
  readonly node: Node | undefined;
}

export const functionKey = (domain: string, name: string, overload: string): string =>
  `${domain}\0${name}\0${overload}`;

export const functionName = ({ domain, name, overload }: LocalFunction): string =>
  opIdOf(domain, name) + (overload && `:${overload}`);

export class Model {
  /** 0 if the file states none. */
  irVersion = 0;
  imports: OpsetImport[] = [];
  graph = new Graph();
  producer = "";
  /** The keys of `metadata_props`, whose entries are among the `extras`. */
  readonly metadataKeys: string[] = [];
  /** By `functionKey`, in the file's order. */
  readonly functions = new Map<string, LocalFunction>();
  /** Functions that a later one with the same key hides. */
  readonly hiddenFunctions: LocalFunction[] = [];
  /** The operators without a standard signature that the file's nodes called when it was read. */
  customOperators: readonly Operator[] = [];
  readonly irregularities: Irregularity[] = [];
  /** The tensors whose data is in other files, as the file had them. */
  readonly externalTensors: StoredTensor[] = [];
  readonly serials = new Serials();
  /** Some nodes of the main graph or its subgraphs are written as other nodes. */
  hasDeferredPatches = false;
  /** Fields of the file that we carry without reading. */
  readonly extras: ByteRange[] = [];
  /** Training graphs refer to the main graph by name and share its opset; we carry them unread. */
  hasTraining = false;
  /** The operators in training graphs, by `functionKey`. */
  readonly trainingCalls = new Set<string>();
  /** Has multi-device configurations, which came with IR 11. */
  hasDeviceConfigurations = false;
  /** It was fitted to a runtime that reads no data files, so saving embeds the weights by default. */
  mustEmbedData = false;
  /** What the user has defined beside the file. */
  userDefinitions: readonly CustomDefinition[] = [];
  /** Until this is set, writing copies the file. The patch operation sets it; so must any other edit. */
  isModified = false;
  readonly source: ByteSource;

  constructor(source: ByteSource) {
    this.source = source;
  }

  /** The version of the default domain; 0 if it is not imported. */
  get opset(): number {
    return importedVersion(this.imports, "");
  }

  /** The local function that a node calls. A standard operator of the same name wins, as it does in runtimes. */
  functionOf({ operator }: Node): LocalFunction | undefined {
    if (operator.signature || this.functions.size === 0) return undefined;
    return this.functions.get(functionKey(operator.domain, operator.opType, operator.overload));
  }

  /** The main graph and each function body. */
  bodies(): Graph[] {
    return [this.graph, ...Array.from(this.functions.values(), ({ body }) => body)];
  }

  /** Visits every node that would be written: of the main graph, of functions and of their subgraphs. */
  forEachNode(visit: (node: Node) => void): void {
    const serials = this.serials.copy();
    const visitWritten = (node: Node): void => {
      const written = node.origin?.writtenNodes?.(node, serials);
      if (written) for (let i = 0; i < written.length; i++) visit(written[i]);
      else visit(node);
    };
    for (const body of this.bodies()) forEachNode(body, this.hasDeferredPatches ? visitWritten : visit);
  }

  /** The inputs that a caller must give. */
  requiredInputs(): Value[] {
    return this.graph.inputs.filter((value) => !value.initializer);
  }

  /** How often each operator occurs, by name. Outside the default domain the name is `domain.name`. */
  countOperators(): Record<string, number> {
    const tallies = new Map<Operator | Fragment, { count: number }>();
    const visit = ({ origin, operator }: Node): void => {
      const written = origin?.template?.fragment ?? operator;
      const tally = tallies.get(written);
      if (tally) tally.count++;
      else tallies.set(written, { count: 1 });
    };
    for (const body of this.bodies()) forEachNode(body, visit);
    const counts = new Map<string, number>();
    for (const [written, { count }] of tallies) {
      for (const { domain, opType } of "nodes" in written ? written.nodes : [written]) {
        const name = opIdOf(domain, opType);
        counts.set(name, (counts.get(name) ?? 0) + count);
      }
    }
    return Object.fromEntries([...counts].sort(([a], [b]) => (a < b ? -1 : 1)));
  }
}
