import type { CustomDefinition } from "../graph/custom-definition.ts";
import type { Operator } from "../graph/node.ts";
import { fullSignature } from "../schema/short-signature.ts";
import { type OpId, opIdOf, versionsOf } from "../schema/signature.ts";
import { vendorOperators } from "./vendor/index.ts";
import type { VendorOperator } from "./vendor/vendor-operator.ts";

/** An operator that a runtime had before the standard gave its name to one must not pass for the standard's. */
export const customIdOf = (domain: string, opType: string): OpId =>
  versionsOf(opType, domain).length > 0 ? `${opIdOf(domain, opType)}-1` : opIdOf(domain, opType);

function definitionOf(entry: VendorOperator): CustomDefinition {
  const { domain = "com.microsoft", opType, body, isUnwitnessed } = entry;
  const signature = { ...fullSignature(domain, opType, entry), id: customIdOf(domain, opType) };
  return { signature, body, isUnwitnessed, witness: isUnwitnessed ? undefined : "ONNX Runtime" };
}

/** The operators outside the standard that one call knows: the vendors', and those that its user adds. */
export class CustomDefinitions {
  readonly added: readonly CustomDefinition[];
  private byId: Map<OpId, CustomDefinition> | undefined;

  /** An added definition replaces a vendor operator of the same name. */
  constructor(added: readonly CustomDefinition[] = []) {
    this.added = added;
  }

  of({ domain, opType }: Operator): CustomDefinition | undefined {
    return this.all().get(customIdOf(domain, opType));
  }

  /** The user's own body for an operator of the standard. */
  overrideOf(operator: OpId): CustomDefinition | undefined {
    return this.added.find(
      ({ signature: { id, opType, domain } }) => id === operator && versionsOf(opType, domain).length > 0,
    );
  }

  all(): ReadonlyMap<OpId, CustomDefinition> {
    this.byId ??= new Map(
      [...vendorOperators().map(definitionOf), ...this.added].map((entry) => [entry.signature.id, entry]),
    );
    return this.byId;
  }
}
