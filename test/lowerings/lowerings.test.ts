import { describe, test } from "vitest";
import { expectLoweringsHold } from "./harness.ts";
import { tables } from "./tables.ts";

// `-t cases/NAME` runs one file of cases.
for (const [path, cases] of tables)
  describe(path, () => {
    for (const [graph, options] of cases) test(graph, () => expectLoweringsHold(graph, options));
  });
