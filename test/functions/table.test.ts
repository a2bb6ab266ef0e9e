import { expect, it } from "vitest";
import { operatorTable } from "../../scripts/operator-table.ts";

it("docs/operators.md is current (`npm run generate:docs` rewrites it)", async () => {
  await expect(operatorTable()).toMatchFileSnapshot("../../docs/operators.md");
});
