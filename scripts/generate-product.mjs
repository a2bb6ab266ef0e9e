// Compiles assembly/product.ts to WebAssembly and writes the bytes as a TypeScript module.
import { readFileSync, writeFileSync } from "node:fs";
import asc from "assemblyscript/asc";

const source = new URL("../assembly/product.ts", import.meta.url);
const target = new URL("../src/evaluate/dense/product.generated.ts", import.meta.url);

const { error, stderr, binary } = await asc.compileString(readFileSync(source, "utf8"), {
  optimizeLevel: 3,
  runtime: "stub",
  enable: ["simd"],
  noAssert: true,
});
if (error) throw new Error(stderr.toString());

writeFileSync(
  target,
  `// Generated from assembly/product.ts by scripts/generate-product.mjs. Do not edit.
export const PRODUCT_WASM_BASE64 =
  "${Buffer.from(binary).toString("base64")}";
`,
);
