import { defineConfig } from "vitest/config";

// The limits only turn a hang into a failure.
export default defineConfig({
  test: {
    globalSetup: "tests/support/setup.ts",
    fileParallelism: false,
    testTimeout: 300_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 20_000, interval: 25 } },
  },
});
