import "reflect-metadata";
import { execFile } from "node:child_process";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { ConfigError, memoryStore } from "tickguard";
import { createLocks, locked } from "tickguard/locks";
import { expect, onTestFinished, test } from "vitest";

const root = join(import.meta.dirname, "../..");

/** Compiles the fixture with tsc against the built declarations, as a user's project would. */
async function compile(experimentalDecorators: boolean) {
  await mkdir(join(root, ".tools"), { recursive: true });
  const outDir = await mkdtemp(join(root, ".tools/decorated-"));
  onTestFinished(() => rm(outDir, { recursive: true }));
  const rootDir = join(import.meta.dirname, "fixtures");
  const lib = ["ES2022", "DOM", "ESNext.Disposable"];
  const compilerOptions = { module: "NodeNext", target: "ES2022", lib, strict: true, types: [], outDir, rootDir };
  const config = {
    compilerOptions: { ...compilerOptions, experimentalDecorators },
    files: [join(rootDir, "decorated.ts")],
  };
  await writeFile(join(outDir, "tsconfig.json"), JSON.stringify(config));
  await promisify(execFile)(join(root, "node_modules/.bin/tsc"), { cwd: outDir }).catch((error) => {
    throw new Error(error.stdout);
  });
  return import(join(outDir, "decorated.js"));
}

test.each([false, true])("@locked guards a method, with experimentalDecorators: %s", async (experimental) => {
  const { Shop, locks } = await compile(experimental);
  const shop = new Shop();
  expect(await Promise.all([shop.ship({ id: 1 }, "a"), shop.ship({ id: 1 }, "b")])).toEqual(["a", "b"]);
  expect(shop.log).toEqual(["start a", "end a", "start b", "end b"]);
  await expect(shop.bill({ id: -1 })).rejects.toThrow("No such order.");
  expect([await Shop.count(), await Shop.count()]).toEqual(["left,right", "left,right"]);

  const handle = await locks.acquire("order:1");
  await expect(shop.bill({ id: 1 })).rejects.toMatchObject({ code: "TICKGUARD_LOCK_TIMEOUT" });
  expect(await shop.bill({ id: 2 })).toBe(2);
  await handle.release();
});

test("@locked refuses a mistake when the class is defined", () => {
  const locks = createLocks({ store: memoryStore() });
  expect(() => locked("a")).toThrow(/locks must be what createLocks gave/);
  expect(() => locked("a", { locks, waitFor: "soon" })).toThrow(/waitFor must be a duration/);
  expect(() => locked("", { locks })).toThrow(ConfigError);
  expect(() => locked("a", { locks })(undefined, { kind: "field" })).toThrow(/goes on a method/);
  expect(() => locked("a", { locks })({}, "field")).toThrow(/goes on a method/);
});

test.each([false, true])(
  "@locked keeps what other decorators left on a method, if experimental: %s",
  (experimental) => {
    const mark = Symbol("mark");
    const method = Object.assign(async function nightly(_day) {}, { path: "/nightly", [mark]: true });
    // As Nest's SetMetadata does, on which its @Cron is built.
    Reflect.defineMetadata("SCHEDULE_CRON_OPTIONS", { cronTime: "0 2 * * *" }, method);
    const decorate = locked("a", { locks: createLocks({ store: memoryStore() }) });
    const wrapper = experimental
      ? decorate({}, "nightly", { value: method }).value
      : decorate(method, { kind: "method" });
    expect(wrapper).not.toBe(method);
    expect([wrapper.name, wrapper.length, wrapper.path, wrapper[mark]]).toEqual(["nightly", 1, "/nightly", true]);
    expect(Reflect.getMetadata("SCHEDULE_CRON_OPTIONS", wrapper)).toEqual({ cronTime: "0 2 * * *" });
  },
);
