import type { Code } from "../../diagnostics/code.ts";
import type { OpId } from "../../schema/signature.ts";
import { type Body, type Condition, type Lowering, lowering } from "../lowering.ts";
import type { Adapter } from "../versions/adapter.ts";

/** The objections to a node's ranks, sizes, ports and neighbours. A fault or a fallback does not say what it is about. */
export const OPERAND_OBJECTIONS: readonly Code[] = ["target-limit", "target-fault", "cpu-fallback"];

/** A limit on an attribute may hold only for some inputs, and is then reported as one on those. */
const ALL_LIMITS: readonly Code[] = [...OPERAND_OBJECTIONS, "target-lacks-attribute", "target-needs-constant"];

/** Another way to write the same operator, for a runtime that has it with some limit. */
export const form = (
  operators: OpId | readonly OpId[],
  name: string,
  when: Condition,
  build: Body,
  options: Partial<Lowering> = {},
): Lowering => lowering(operators, name, build, { kind: "form", remedies: ALL_LIMITS, when, ...options });

/** The options of a form that reads a node of any version, and writes it in that version. */
export const IN_PLACE = { opset: "own", since: 1 } as const;

/** A node without a feature, as the opset before that feature has it. The search raises it again. */
export function olderForm({ operators, boundary, down }: Adapter, name: string, when: string | Condition): Lowering {
  if (!down || down.body === "expand") throw new Error(`${operators} has no body for opset ${boundary - 1}`);
  const condition = typeof when === "string" ? { text: when, holds: down.applies ?? (() => true) } : when;
  return form(operators, name, condition, down.body, { opset: boundary - 1, since: boundary });
}
