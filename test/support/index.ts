export * from "./cli.ts";
export * from "./models.ts";
export * from "./onnxruntime.ts";
