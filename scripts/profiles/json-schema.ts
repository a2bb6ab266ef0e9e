import { type JsonSchema, toJsonSchema } from "@valibot/to-json-schema";
import * as schemas from "../../src/targets/profile-schema.ts";

export const profileJsonSchema = (): JsonSchema =>
  toJsonSchema(schemas.profileSchema(), {
    definitions: {
      attributeTest: schemas.attributeTestSchema(),
      valueTest: schemas.valueTestSchema(),
      nodeTest: schemas.nodeTestSchema(),
      support: schemas.supportSchema(),
    },
  });
