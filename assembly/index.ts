// The evaluator's inner loops, in AssemblyScript. `npm run generate:simd` compiles them.
// src/evaluate/simd/ lays out the memory. Every pointer here is a byte address in it, and every table of offsets and
// every step counts elements. The whole memory is the caller's, so nothing here may need static data, as a string, an
// array or an arrow function does.
export { activateAll } from "./activations";
export { reduceColumns32, reduceColumns64 } from "./columns";
export { clearBytes, copyBlock, framePlanes } from "./copy";
export { combineBlock, standardizeBlock } from "./elementwise";
export { filterBlocks } from "./interpolation";
// Only `multiplyBlock` calls the packers and `multiplyStrip`. Exported, they stay functions with registers of their own.
export { packPanels32, packPanels64 } from "./panels";
export { multiplyBlock, multiplyStrip } from "./product";
export { extendTable } from "./tables";
