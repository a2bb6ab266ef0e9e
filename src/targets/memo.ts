import type { Facts } from "../graph/facts.ts";
import type { Node, Ports } from "../graph/node.ts";
import { constraintName } from "../tensor/value-type.ts";

type Level = Map<unknown, unknown>;

const RESULT = Symbol();

function below(level: Level, key: unknown): Level {
  let next = level.get(key) as Level | undefined;
  if (!next) {
    next = new Map();
    level.set(key, next);
  }
  return next;
}

/** One result for all nodes with the same callee, attributes and types, whatever their shapes. */
export class Memo<Result> {
  private readonly root: Level = new Map();
  private readonly facts: Facts;

  constructor(facts: Facts) {
    this.facts = facts;
  }

  get(callee: object, node: Node, compute: () => Result): Result {
    let level = below(this.root, callee);
    for (const { name, value } of node.attributes) level = below(below(level, name), value);
    level = this.belowPorts(this.belowPorts(level, node.inputs), node.outputs);
    if (!level.has(RESULT)) level.set(RESULT, compute());
    return level.get(RESULT) as Result;
  }

  private belowPorts(start: Level, ports: Ports): Level {
    let level = below(start, ports.length);
    for (const value of ports) {
      const type = value && this.facts.type(value);
      level = below(level, !value ? null : type?.kind === "tensor" ? type.element : constraintName(type));
    }
    return level;
  }
}
