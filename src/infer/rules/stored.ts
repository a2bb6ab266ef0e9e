import type { Attribute } from "../../graph/attribute.ts";
import { scalarOf, tensorOf, vectorOf } from "../../tensor/tensor.ts";
import { constantFact, type Fact, UNKNOWN } from "../fact.ts";

/** The fact of a Constant node's attribute. */
export function attributeFact(attribute: Attribute | undefined): Fact {
  switch (attribute?.kind) {
    case "tensor":
    case "sparse_tensor":
      return constantFact(attribute.value);
    case "float":
      return constantFact(scalarOf("float32", attribute.value));
    case "floats":
      return constantFact(vectorOf("float32", attribute.value));
    case "int":
      return constantFact(tensorOf("int64", [], attribute.exact ?? [attribute.value]));
    case "ints":
      return constantFact(vectorOf("int64", attribute.exact ?? attribute.value));
    case "string":
      return constantFact({ type: "string", shape: [], data: [attribute.value] });
    case "strings":
      return constantFact({ type: "string", shape: [attribute.value.length], data: [...attribute.value] });
    default:
      return UNKNOWN;
  }
}
