// Compiles assembly/product.ts to WebAssembly and prints the bytes as a TypeScript module.
import { readFileSync } from "node:fs";
import asc from "assemblyscript/asc";

const source = readFileSync(new URL("../assembly/product.ts", import.meta.url), "utf8");
const { error, stderr, binary } = await asc.compileString(source, {
  optimizeLevel: 3,
  runtime: "stub",
  enable: ["simd"],
  noAssert: true,
});
if (error) throw new Error(stderr.toString());

console.log(`// Generated from assembly/product.ts by \`npm run generate:product\`. Do not edit.
export const PRODUCT_WASM_BASE64 =
  "${Buffer.from(binary).toString("base64")}";`);
