import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { quietEnv } from "./harness/quiet-env.ts";
import { entries } from "./scripts/entries.ts";

// Tests import by the package's name, as a user does, and get the source.
const alias = Object.entries(entries).map(([name, file]) => ({
  find: new RegExp(`^${name}$`),
  replacement: fileURLToPath(new URL(file, import.meta.url)),
}));

export default defineConfig({
  resolve: { alias },
  test: {
    include: ["test/**/*.test.ts"],
    env: quietEnv,
    // Most tests wait on servers, so more workers than cores still helps.
    maxWorkers: 3,
    // These only end a test that hangs, so they leave a loaded machine plenty of room.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 30_000 } },
  },
});
