import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { CODE_GROUPS } from "../src/diagnostics/code.ts";

const codes = CODE_GROUPS.flatMap(({ meanings }) => Object.keys(meanings));

test("the page of codes is the table in the source", async () => {
  const [introduction] = readFileSync("docs/codes.md", "utf8").split(/^## /m);
  const sections = CODE_GROUPS.map(({ title, meanings }) => {
    const rows = Object.entries(meanings).map(([code, meaning]) => `| \`${code}\` | ${meaning} |\n`);
    return `## ${title}\n\n| Code | Meaning |\n|---|---|\n${rows.join("")}`;
  });
  await expect(introduction + sections.join("\n")).toMatchFileSnapshot(resolve("docs/codes.md"));
});

test("no code is in two groups", () => {
  expect(codes.filter((code, i) => codes.indexOf(code) !== i)).toEqual([]);
});

test("the source can raise every code", () => {
  const source = readdirSync("src", { recursive: true })
    .filter((path) => path.endsWith(".ts") && path !== join("diagnostics", "code.ts"))
    .map((path) => readFileSync(join("src", path), "utf8"))
    .join("");
  expect(codes.filter((code) => !source.includes(`"${code}"`))).toEqual([]);
});
