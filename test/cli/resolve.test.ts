import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createClient } from "@libsql/client";
import { drizzle } from "drizzle-orm/libsql";
import { createGuard, memoryStore } from "tickguard";
import { catchUp } from "tickguard/catch-up";
import { drizzleStore } from "tickguard/drizzle/sqlite";
import { describe, expect, onTestFinished, test } from "vitest";
import { serveHandler } from "../../harness/serve.ts";
import { answer, site } from "../ops/site.ts";
import { onCall, terminal } from "./terminal.ts";

const at = (hour: number) => `2026-01-05T0${hour}:00:00Z`;

/** Leaves the ticks from 01:00 to 04:00 lost. */
async function loseTicks(store, key = undefined) {
  const guard = createGuard({ store, namespace: "prod", storeTimeout: "30s" });
  const options = { name: "roll-up", key, schedule: "0 * * * *", missedTicks: catchUp({ maxAge: "30m" }) };
  for (const hour of [0, 5]) await guard.run({ ...options, tick: at(hour) }, () => {});
}

async function onSqlite() {
  const folder = mkdtempSync(join(tmpdir(), "tickguard-"));
  const file = join(folder, "jobs.db");
  const cli = terminal({ TICKGUARD_STORE: `sqlite:${file}`, TICKGUARD_NAMESPACE: "prod" });
  await cli("init");
  const client = createClient({ url: `file:${file}` });
  onTestFinished(() => {
    client.close();
    rmSync(folder, { recursive: true });
  });
  return { cli, client, store: drizzleStore(drizzle({ client })) };
}

describe.each([
  ["on a store", onSqlite],
  ["through a handler", () => onCall(memoryStore())],
])("%s", (_, open) => {
  test("status shows the lost ticks, and the command that it gives resolves them", async () => {
    const { cli, store } = await open();
    await loseTicks(store, "acme corp");
    const { code, out } = await cli("status roll-up --key 'acme corp'");
    expect([code, out]).toEqual([3, expect.stringMatching(`Lost +${at(1)} to ${at(4)}`)]);
    const resolved = await cli(out.match(/tickguard (resolve .*)/)[1]);
    expect(resolved).toMatchObject({ code: 0, out: expect.stringContaining(`Resolved the ticks from ${at(1)}`) });
    expect((await cli("status --json")).json).toMatchObject({ healthy: true, jobs: [{ lost: [] }] });
  });

  test("resolve takes one tick, however it is written, and shows what is still lost", async () => {
    const { cli, store } = await open();
    await loseTicks(store);
    for (const tick of [at(2), "2026-01-05 03:00 +01:00", String(Date.parse(at(2)))]) {
      const { out } = await cli(["resolve", "roll-up", "--tick", tick]);
      expect(out).toContain(`Resolved tick ${at(2)}`);
      expect(out).toMatch(new RegExp(`Lost +${at(1)}, ${at(3)} to ${at(4)}`));
    }
  });

  test("a resolve that is wrong or refused says why, and changes nothing", async () => {
    const { cli, store } = await open();
    await loseTicks(store);
    for (const [line, code, advice] of [
      ["roll-up", 2, `tickguard resolve roll-up --from ${at(1)} --to ${at(4)}`],
      [`roll-up --from ${at(1)}`, 2, "both --from and --to"],
      [`roll-up --tick ${at(1)} --to ${at(2)}`, 2, "either --tick"],
      [`roll-up --from ${at(2)} --to ${at(1)}`, 2, "from"],
      [`roll-up --from '2026-01-05 01:00' --to ${at(2)}`, 2, "a time with a zone"],
      [`roll-up --tick ${at(5)}`, 1, "has succeeded"],
      [`rollup --tick ${at(1)}`, 1, 'Did you mean "roll-up"?'],
    ]) {
      expect(await cli(`resolve ${line}`), line).toMatchObject({ code, err: expect.stringContaining(advice) });
    }
    expect((await cli("status roll-up")).out).toMatch(new RegExp(`Lost +${at(1)} to ${at(4)}`));
  });
});

test("a change whose write the store does not take is not said to have failed for sure", async () => {
  const { cli, client, store } = await onSqlite();
  await loseTicks(store);
  const writer = await client.transaction("write");
  const { code, err } = await cli(`resolve roll-up --tick ${at(1)} --timeout 1s`).finally(() => writer.close());
  expect([code, err]).toEqual([1, expect.stringContaining("may have been made, so look at the status")]);
});

test("the routes and the page show lost ticks until they are resolved", async () => {
  const store = memoryStore();
  await loseTicks(store);
  const { get, post, json } = site({ store, namespace: "prod" });
  const lost = [{ from: "2026-01-05T01:00:00.000Z", to: "2026-01-05T04:00:00.000Z" }];
  expect([await json("/api/status?name=roll-up"), ...(await json("/api/jobs")).jobs]).toMatchObject([
    { lost },
    { lost },
  ]);
  expect(await (await get("/")).text()).toMatch(/01:00 UTC.* to .*04:00 UTC.* were lost/);
  expect((await get("/health")).status).toBe(503);

  const resolve = (fields) => answer(post("/api/resolve", { name: "roll-up", ...fields }));
  expect(await resolve({})).toMatchObject({ status: 400 });
  expect(await resolve({ name: "rollup", tick: at(1) })).toMatchObject({ status: 404, error: { reason: "unknown" } });
  expect(await resolve({ tick: at(5) })).toMatchObject({ status: 409, error: { reason: "succeeded" } });
  expect(await resolve(lost[0])).toMatchObject({ status: 200, lost: [] });
  expect((await get("/health")).status).toBe(200);
  expect(await (await get("/")).text()).not.toContain("were lost");
});

test("status reads the jobs of a handler that knows nothing of lost ticks", async () => {
  const store = memoryStore();
  await createGuard({ store }).run({ name: "roll-up" }, () => {});
  const { get } = site({ store });
  const earlier = await serveHandler(async ({ url }) => {
    const { pathname, search } = new URL(url);
    return new Response((await (await get(pathname + search)).text()).replaceAll('"lost":[],', ""));
  });
  onTestFinished(earlier.stop);
  const cli = terminal({ TICKGUARD_URL: earlier.url, TICKGUARD_TOKEN: "any" });
  expect(await cli("status roll-up")).toMatchObject({ code: 0, err: "" });
});
