import { describe, test } from "vitest";
import { expectLoweringsHold } from "./harness.ts";

/** Each file in cases/ exports a list of cases. `-t "cases/NAME"` runs one file. */
const tables = Object.entries(import.meta.glob("./cases/*.ts", { eager: true, import: "default" })).map(
  ([path, cases]) => [path, cases.map((entry) => (typeof entry === "string" ? [entry, {}] : entry))],
);

for (const [path, cases] of tables)
  describe(path, () => {
    for (const [graph, options] of cases) test(graph, () => expectLoweringsHold(graph, options));
  });
