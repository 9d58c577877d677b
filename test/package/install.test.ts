import { execFile } from "node:child_process";
import { cp, mkdir, mkdtemp, readdir, rm, symlink, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { entries } from "../../scripts/entries.ts";
import { allBrokenLinks } from "../docs/broken-links.ts";
import { copySource } from "../support/copy-source.ts";
import { describeStartPages } from "./start-pages.ts";
import { userEnv as env } from "./user-env.ts";

const root = join(import.meta.dirname, "../..");
const folder = await mkdtemp(join(tmpdir(), "tickguard-package-"));
const app = join(folder, "app");

async function run(cwd: string, command: string, ...args: string[]) {
  const { stdout } = await promisify(execFile)(command, args, { cwd, env }).catch((error) => {
    throw new Error(`${error.message}${error.stdout}`);
  });
  return stdout.trim();
}

const runModule = (cwd: string, code: string) => run(cwd, "node", "--input-type=module", "--eval", code);

/** Packs a copy: `npm pack` rebuilds dist/, which other tests are reading. */
async function pack() {
  const copy = join(folder, "copy");
  const files = await readdir(root, { withFileTypes: true });
  const loose = files.filter((file) => file.isFile()).map((file) => file.name);
  const shipped = manifest.files.map((pattern) => pattern.split("/")[0]).filter((name) => name !== "dist");
  for (const name of new Set(["src", "scripts", ...loose, ...shipped])) {
    await copySource(join(root, name), join(copy, name));
  }
  await symlink(join(root, "node_modules"), join(copy, "node_modules"));
  // npm prints the file's name, and the build must add nothing.
  const { stdout, stderr } = await promisify(execFile)("npm", ["pack", "--silent"], { cwd: copy, env });
  expect(stdout + stderr).toMatch(/^tickguard-\S+\.tgz\n$/);
  return join(
    copy,
    (await readdir(copy)).findLast((name) => name.endsWith(".tgz")),
  );
}

let tarball: string;
beforeAll(async () => {
  tarball = await pack();
  await mkdir(app);
  await writeFile(join(app, "package.json"), JSON.stringify({ private: true, type: "module" }));
  await run(app, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", tarball);
});

afterAll(() => rm(folder, { recursive: true, force: true }));

test("installing the package pulls in no store client", async () => {
  const { peerDependencies } = manifest;
  const installed = await readdir(join(app, "node_modules"), { recursive: true });
  expect(installed).toContain("tickguard");
  expect(Object.keys(peerDependencies).filter((peer) => installed.includes(peer))).toEqual([]);
});

test("every link in the installed manual leads to a file that was installed", () => {
  expect(allBrokenLinks(join(app, "node_modules/tickguard"))).toEqual([]);
});

test("no optional peer has a range, with which npm would refuse to install beside another version", async () => {
  const { peerDependencies, peerDependenciesMeta } = manifest;
  for (const [name, range] of Object.entries(peerDependencies)) {
    // Only this range also lets a pre-release through.
    expect([name, range, peerDependenciesMeta[name]]).toEqual([name, "*", { optional: true }]);
  }
});

test("an application on Drizzle's release candidate installs the package, and each Drizzle entry loads", async () => {
  const { devDependencies } = manifest;
  const other = join(folder, "on-drizzle-1");
  await mkdir(other);
  await writeFile(join(other, "package.json"), JSON.stringify({ private: true }));
  const drizzle = devDependencies["drizzle-orm-newest"].replace("npm:", "");
  await run(other, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", drizzle, tarball);
  const output = await runModule(
    other,
    `import { getTableName } from "drizzle-orm";
    for (const dialect of ["pg", "mysql", "sqlite"])
      console.log(getTableName((await import("tickguard/drizzle/" + dialect)).leases));`,
  );
  expect(output.split("\n")).toEqual(Array(3).fill("tickguard_leases"));
});

test("with no client installed, the machine's Node runs a tick once through the guard and through a Lambda", async () => {
  const output = await runModule(
    app,
    `import { createGuard, memoryStore } from "tickguard";
    import { guardLambda } from "tickguard/lambda";
    const tick = "2026-01-01T03:00:00Z";
    const guard = createGuard({ store: memoryStore() });
    const report = () => guard.run({ name: "report", tick }, () => "sent");
    const handler = guardLambda({ name: "billing", store: memoryStore(), log: false }, () => "billed");
    const bill = () => handler({ scheduledTime: tick }, { awsRequestId: "1", getRemainingTimeInMillis: () => 60000 });
    console.log((await report()).value, (await report()).reason, await bill(), (await bill()).reason);`,
  );
  expect(output).toBe("sent duplicate billed duplicate");
});

test("the machine's Node runs the CLI through npx", async () => {
  const { version } = manifest;
  expect(await run(app, "npx", "--offline", "tickguard", "--version")).toBe(version);
});

describe("once the clients are installed too", () => {
  // Node looks in each parent's node_modules, so this lends the checkout's clients to a copy of the app.
  const parent = join(folder, "with-clients");
  const copy = join(parent, "app");
  const names = Object.keys(entries).filter((name) => name !== "tickguard/durable-object");

  beforeAll(async () => {
    await cp(app, copy, { recursive: true });
    await symlink(join(root, "node_modules"), join(parent, "node_modules"));
  });

  test("every entry but the Durable Object loads in the machine's Node, with the same names by import and require", async () => {
    const output = await runModule(
      copy,
      `import { createRequire } from "node:module";
      const require = createRequire(process.cwd() + "/");
      for (const name of ${JSON.stringify(names)}) {
        const [imported, required] = [await import(name), require(name)].map((each) => Object.keys(each).sort().join());
        if (imported && imported === required && require.resolve(name).endsWith(".cjs")) console.log(name);
      }`,
    );
    expect(output.split("\n")).toEqual(names);
  });

  test("TypeScript 5 compiles a Drizzle store and a listener to CommonJS with declarations, and they run", async () => {
    await writeFile(
      join(copy, "jobs.cts"),
      `import { drizzle } from "drizzle-orm/libsql";
      import { createGuard } from "tickguard";
      import { drizzleStore } from "tickguard/drizzle/sqlite";
      import { openTelemetry } from "tickguard/otel";
      export const listener = openTelemetry();
      export const guard = createGuard({ store: drizzleStore(drizzle(":memory:")), onEvent: listener });
      guard.run({ name: "report" }, () => {}).catch((error) => console.log(error.name, error.kind));`,
    );
    // That version ignores `exports` under this setting. attw brings it along.
    const tsc = createRequire(import.meta.resolve("@arethetypeswrong/core")).resolve("typescript/bin/tsc");
    const compilerOptions = { module: "commonjs", target: "ES2022", declaration: true, skipLibCheck: true, types: [] };
    await writeFile(join(copy, "tsconfig.json"), JSON.stringify({ compilerOptions, files: ["jobs.cts"] }));
    expect(await run(copy, process.execPath, tsc)).toBe("");
    // The query reached SQLite, where no table has been made.
    expect(await run(copy, "node", "jobs.cjs")).toBe("StoreError refused");
  });
});

test.each([
  ["NodeNext", "NodeNext"],
  ["Preserve", "Bundler"],
])("a consumer type-checks with module %s, with no other types installed", async (module, moduleResolution) => {
  await writeFile(
    join(app, "consumer.ts"),
    `import { createGuard, memoryStore, type SkipReason } from "tickguard";
    import { guardLambda } from "tickguard/lambda";
    const outcome = await createGuard({ store: memoryStore() }).run({ name: "count" }, (run) => run.fence);
    export const result: number | SkipReason = outcome.status === "skipped" ? outcome.reason : 0;
    // @ts-expect-error A skip has no value.
    outcome.value;
    // @ts-expect-error A job needs a name.
    guardLambda({ store: memoryStore() }, () => {});`,
  );
  const compilerOptions = { module, moduleResolution, target: "ES2022", strict: true, noEmit: true, types: [] };
  await writeFile(join(app, "tsconfig.json"), JSON.stringify({ compilerOptions, files: ["consumer.ts"] }));
  expect(await run(app, process.execPath, join(root, "node_modules/.bin/tsc"))).toBe("");
});

describeStartPages(() => tarball);
