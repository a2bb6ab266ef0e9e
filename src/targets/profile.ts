import type { InferInput } from "valibot";
import type * as schemas from "./profile-schema.ts";

type Frozen<Type> = Type extends object ? { readonly [Key in keyof Type]: Frozen<Type[Key]> } : Type;
type Described<Name extends keyof typeof schemas> = Frozen<InferInput<ReturnType<(typeof schemas)[Name]>>>;

/** What a runtime supports, as a JSON file states it. docs/targets.md describes the fields. */
export type TargetProfile = Described<"profileSchema">;

export type ProfileSource = Described<"sourceSchema">;

/** One range of opsets in which a runtime has an operator. The ends are inclusive; what is unstated is no limit. */
export type OperatorSupport = Described<"supportSchema">;

/** Domain, then operator, then the ranges in which it is there. The default domain is `ai.onnx`. */
export type OperatorTable = Readonly<Record<string, Readonly<Record<string, readonly OperatorSupport[]>>>>;

/** A node breaks a limit if it has the operator, passes `when` and fails `needs`. */
export type Limit = Described<"limitSchema">;

export type NodeTest = Described<"nodeTestSchema">;
export type ValueTest = Described<"valueTestSchema">;
export type AttributeTests = NonNullable<NodeTest["attributes"]>;
export type AttributeTest = Exclude<AttributeTests[string], readonly unknown[]>;
export type EntryTest = Omit<AttributeTest, "stated" | "contains">;
export type NeighbourTest = NonNullable<ValueTest["producer"]>;
export type Range = NonNullable<ValueTest["rank"]>;

/** Stands for every operator in a limit, every standard operator in a list, and every input or output of a node. */
export const ANY = "*";

/** A bare list is short for `values`. */
export const attributeTestOf = (test: AttributeTests[string]): AttributeTest =>
  Array.isArray(test) ? { values: test } : (test as AttributeTest);

export const operatorsIn = ({ operator }: Pick<Limit, "operator">): readonly string[] =>
  typeof operator === "string" ? [operator] : operator;

/** Names from a model or a profile must not reach an object's prototype. */
export const own = <Entry>(
  record: Readonly<Record<string, Entry>> | null | undefined,
  key: string,
): Entry | undefined => (record && Object.hasOwn(record, key) ? record[key] : undefined);
