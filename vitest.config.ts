import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["test/browser"],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    isolate: false,
    experimental: { fsModuleCache: true },
  },
});
