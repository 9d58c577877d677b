import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Redis as Upstash } from "@upstash/redis";
import { drizzle as libSql } from "drizzle-orm/libsql";
import { drizzle as mySql } from "drizzle-orm/mysql2";
import { drizzle as nodePostgres } from "drizzle-orm/node-postgres";
import { Redis } from "ioredis";
import zookeeper from "node-zookeeper-client";
import { drizzleStore as mySqlStore } from "tickguard/drizzle/mysql";
import { drizzleStore as pgStore } from "tickguard/drizzle/pg";
import { drizzleStore as sqliteStore } from "tickguard/drizzle/sqlite";
import { redisStore } from "tickguard/redis";
import { upstashStore } from "tickguard/upstash";
import { zooKeeperStore } from "tickguard/zookeeper";
import { describe, expect, onTestFinished, test } from "vitest";
import { freePort } from "../../harness/loopback.ts";
import { findMySql, startMySql } from "../../harness/servers/mysql.ts";
import { findPostgres, startPostgres } from "../../harness/servers/postgres.ts";
import { findRedis, startRedis } from "../../harness/servers/redis.ts";
import { startUpstash } from "../../harness/servers/upstash-bridge.ts";
import { findZooKeeper, startZooKeeper } from "../../harness/servers/zookeeper.ts";
import { operates, resultsOf, terminal } from "./terminal.ts";

async function started(starting) {
  const server = await starting;
  onTestFinished(server.stop);
  return server;
}

async function refusesPassword(url: string) {
  const address = Object.assign(new URL(url), { password: "hunter2" }).href;
  const doctor = await terminal()(`doctor --json --store ${address}`);
  const status = await terminal()(`status --store ${address}`);
  expect([doctor.code, status.code]).toEqual([3, 1]);
  expect(resultsOf(doctor)).toMatchObject({ reach: "failed", race: "unchecked" });
  expect(status.err).toContain("password");
  expect(doctor.out + status.err).not.toContain("hunter2");
}

test("every command works on SQLite, and only init makes a file", async () => {
  const folder = await mkdtemp(join(tmpdir(), "tickguard-cli-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  const file = join(folder, "my jobs.db");
  const cli = terminal({ TICKGUARD_STORE: ` SQLite:${file}?table=jobs ` });
  expect([(await cli("status")).code, existsSync(file)]).toEqual([1, false]);
  await cli("init");
  const db = libSql(`file:${file}`);
  onTestFinished(() => db.$client.close());
  await operates(cli, sqliteStore(db, { table: "jobs" }));
  await initMakesSchedules(cli, sqliteStore(db, { table: "jobs" }));
  await db.run("drop index jobs_schedules_attn");
  expect((await cli("init --schedules")).out).toContain('Made the table "jobs_schedules"');

  await cli("pause report --new", { TICKGUARD_NAMESPACE: " prod " });
  expect([(await cli("status report")).code, (await cli("status report -n prod")).code]).toEqual([1, 0]);
  await db.run("create table orders (id text)");
  expect((await cli(["init", "--store", `sqlite:${file}?table=orders`])).err).toContain("lacks tickguard's columns");
});

async function initMakesSchedules(cli, { keys }) {
  await expect(keys.firstWakeAts(["a/"])).rejects.toMatchObject({ kind: "refused" });
  expect((await cli("init --schedules")).out).toMatch(/Made the table "\w+_schedules"/);
  expect((await cli("init --schedules")).out).toMatch(/The table "\w+_schedules" exists/);
  expect(resultsOf(await cli("doctor --json")).schedules).toBe("passed");
  await keys.swap("a/b", undefined, { rev: "r", state: "{}", wakeAt: 5, attention: true });
  expect((await keys.firstWakeAts(["a/"])).wakeAts).toEqual([5]);
  expect((await keys.listAttention("a/", { limit: 9 })).entries).toHaveLength(1);
}

describe.skipIf(!(await findRedis()))("Redis", () => {
  test("every command works with a password from the environment, and doctor finds eviction", async () => {
    const password = "p@ss/w#rd";
    const { url, host, port } = await started(startRedis(["--requirepass", password]));
    const redis = new Redis({ host, port, password, db: 2, keyPrefix: "shop:" });
    onTestFinished(() => redis.disconnect());
    const cli = terminal({
      TICKGUARD_STORE: `${url.toUpperCase()}/2?keyPrefix=shop:`,
      TICKGUARD_STORE_PASSWORD: password,
    });
    await operates(cli, redisStore(redis), { eviction: "passed" });
    await refusesPassword(url);

    const eviction = async () => resultsOf(await cli("doctor --json")).eviction;
    await redis.config("SET", "maxmemory-policy", "volatile-lru");
    expect(await eviction()).toBe("warning");
    await redis.config("SET", "maxmemory", "1gb");
    expect(await eviction()).toBe("failed");
    await redis.acl("SETUSER", "default", "-info");
    expect(await eviction()).toBe("unchecked");
  });

  test("one node's address reaches the jobs of a whole cluster", async () => {
    const nodes = [];
    for (const slots of [
      [0, 8000],
      [8001, 16383],
    ]) {
      const busPort = await freePort();
      const server = await started(startRedis(["--cluster-enabled", "yes", "--cluster-port", String(busPort)]));
      const redis = new Redis(server.url);
      onTestFinished(() => redis.disconnect());
      nodes.push({ ...server, busPort, redis });
      await redis.cluster("ADDSLOTSRANGE", ...slots);
      await redis.cluster("MEET", nodes[0].host, nodes[0].port, nodes[0].busPort);
    }
    for (const { redis } of nodes)
      await expect.poll(() => redis.cluster("INFO"), { timeout: 30_000 }).toContain("state:ok");
    const cli = terminal({ TICKGUARD_STORE: nodes[0].url });
    for (const name of "abcd") await cli(`pause ${name} --new`);
    expect(await Promise.all(nodes.map(({ redis }) => redis.dbsize()))).not.toContain(0);
    expect((await cli("status --json")).json.jobs).toHaveLength(4);
    expect((await cli("doctor")).out).toContain("9 passed.");
  });

  test("every command works on Upstash, whose eviction is not checked", async () => {
    const { url, token } = await started(startUpstash());
    const cli = terminal({ TICKGUARD_STORE: "upstash:", UPSTASH_REDIS_REST_URL: url, UPSTASH_REDIS_REST_TOKEN: token });
    await operates(cli, upstashStore(new Upstash({ url, token })), { eviction: "unchecked" });
    const { code, err } = await cli("status", { UPSTASH_REDIS_REST_TOKEN: "hunter2" });
    expect([code, err]).toEqual([1, expect.stringContaining("refused the credentials")]);
  });
});

test.skipIf(!(await findPostgres()))("every command works on Postgres, and doctor finds missing grants", async () => {
  const { url, host, port } = await started(startPostgres());
  const db = nodePostgres(url);
  // A connection that is still closing hears the server stop.
  db.$client.on("error", () => {});
  onTestFinished(() => db.$client.end());
  await operates(terminal({ TICKGUARD_STORE: url }), pgStore(db));
  await initMakesSchedules(terminal({ TICKGUARD_STORE: url }), pgStore(db));
  await refusesPassword(url);

  await db.execute("create user reader password 'hunter2'; grant select on tickguard_leases to reader");
  const cli = terminal({ TICKGUARD_STORE: `postgresql://reader:hunter2@${host}:${port}/postgres` });
  expect((await cli("init")).code).toBe(0);
  const { out } = await cli("doctor");
  expect(out).toMatch(/writing +FAILED.*\n +Fix: .*grant SELECT, INSERT/);
  expect(out).not.toContain("hunter2");
  await db.execute("grant insert, update on tickguard_leases to reader");
  expect(resultsOf(await cli("doctor --json"))).toMatchObject({ race: "passed", ttl: "warning" });
});

test.skipIf(!(await findMySql()))("every command works on MySQL", async () => {
  const { url } = await started(startMySql());
  const db = mySql(url);
  onTestFinished(() => db.$client.end());
  await operates(terminal({ TICKGUARD_STORE: `${url}&table=jobs` }), mySqlStore(db, { table: "jobs" }));
  await initMakesSchedules(terminal({ TICKGUARD_STORE: `${url}&table=jobs` }), mySqlStore(db, { table: "jobs" }));
  await refusesPassword(url);
});

test.skipIf(!(await findZooKeeper()))(
  "every command works on ZooKeeper, with a login and a list of hosts",
  async () => {
    const { url } = await started(startZooKeeper());
    const client = zookeeper.createClient(url);
    client.addAuthInfo("digest", Buffer.from("app:hunter2"));
    client.connect();
    onTestFinished(() => client.close());
    const cli = terminal({ TICKGUARD_STORE: `zookeeper://app:hunter2@${url},${url}/shop/jobs?acl=creator` });
    await operates(cli, zooKeeperStore(client, { path: "/shop/jobs" }));
    expect((await cli(`status --store zookeeper://${url}/shop/jobs`)).err).toContain("denied access");
  },
);
