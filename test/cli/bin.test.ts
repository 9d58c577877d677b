import { execFile } from "node:child_process";
import { cp, mkdtemp, rm, symlink } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createAdmin } from "tickguard/admin";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { listen } from "../../harness/loopback.ts";
import { findPostgres, startPostgres } from "../../harness/servers/postgres.ts";
import { findRedis, startRedis } from "../../harness/servers/redis.ts";
import manifest from "../../package.json" with { type: "json" };
import { root } from "../docs/pages.ts";
import { onCall } from "./terminal.ts";

// The build, in an app that has the second choice of each client and no other.
const app = await mkdtemp(join(tmpdir(), "tickguard-bin-"));
afterAll(() => rm(app, { recursive: true }));
const installed = join(app, "node_modules/tickguard");
for (const name of ["dist", "package.json"]) await cp(join(root, name), join(installed, name), { recursive: true });
for (const name of [...Object.keys(manifest.dependencies), "redis", "postgres"]) {
  await symlink(join(root, "node_modules", name), join(app, "node_modules", name));
}

const tickguard = (line: string, env = {}) =>
  new Promise((resolve) => {
    const args = [join(installed, manifest.bin.tickguard), ...line.split(" ")];
    execFile(process.execPath, args, { cwd: app, env, timeout: 40_000 }, (error, out, err) =>
      resolve({ code: error ? error.code : 0, out, err }),
    );
  });

async function silentHost() {
  const { url, stop } = await listen(createServer().on("clientError", () => {}));
  onTestFinished(stop);
  return new URL(url).host;
}

test.each([
  ["dynamodb://leases?endpoint=http://HOST", "@aws-sdk/client-dynamodb"],
  ["upstash://HOST", "@upstash/redis"],
  ["mysql://HOST/shop", "mysql2"],
  ["sqlite:jobs.db", "@libsql/client"],
  ["mongodb://HOST/shop", "mongodb"],
  ["zookeeper://HOST", "node-zookeeper-client"],
])("%s names the package that is missing", async (address, packages) => {
  const result = await tickguard(`status --store ${address.replace("HOST", await silentHost())}`);
  expect(result).toMatchObject({ code: 1, err: expect.stringContaining(`npm install ${packages}\n`) });
});

test("the process ends while its client still waits on a silent server", async () => {
  const result = await tickguard(
    `status --timeout 200ms --store postgres://app@${await silentHost()}/shop?connect_timeout=600`,
  );
  expect(result).toMatchObject({ code: 1, err: expect.stringMatching(/did not answer within 200 ms.*--timeout/) });
});

test("output that is larger than a pipe's buffer arrives whole, with the exit code", async () => {
  const { store, env } = await onCall();
  const admin = createAdmin({ store, namespace: "prod" });
  for (let key = 0; key < 1000; key++) await admin.pause("tenant", { key });
  const { code, out } = await tickguard("status --json", env);
  expect([code, JSON.parse(out).jobs.length]).toEqual([3, 1006]);
});

// Outside the tests, whose time an installation would use up.
const [hasRedis, hasPostgres] = [await findRedis(), await findPostgres()];

test("the client redis connects again when its connection drops during a run", async ({ skip }) => {
  skip(!hasRedis);
  const { url, stop } = await startRedis();
  onTestFinished(stop);
  const drop = `require("node:net").connect(${new URL(url).port},"127.0.0.1").end("CLIENT\\x20KILL\\x20TYPE\\x20normal\\r\\n").pipe(process.stdout)`;
  const result = await tickguard(`run backup --timeout 30s --store ${url} -- ${process.execPath} --eval ${drop}`);
  expect(result).toEqual({ code: 0, out: ":1\r\n", err: "" });
});

test.for([
  ["redis", hasRedis, startRedis, "9 passed."],
  ["postgres", hasPostgres, startPostgres, "7 passed, 1 not checked."],
])("the client %s serves where the first choice is not installed", async ([, isThere, start, tally], { skip }) => {
  skip(!isThere);
  const { url, stop } = await start();
  onTestFinished(stop);
  expect(await tickguard(`init --timeout 30s --store ${url}`)).toMatchObject({ code: 0, err: "" });
  expect((await tickguard(`doctor --timeout 30s --store ${url}`)).out).toContain(tally);
});
