// The page says nothing that is not so: of health, of what a change will do, or after a sign-out.

import { hostname } from "node:os";
import { Hono } from "hono";
import { handle } from "hono/aws-lambda";
import { createGuard, memoryStore } from "tickguard";
import { adminHandler, createAdmin } from "tickguard/admin";
import { dynamoDbStore, schedulesTableDefinition } from "tickguard/dynamodb";
import { fanOut } from "tickguard/fan-out";
import { createLocks } from "tickguard/locks";
import { createScheduler } from "tickguard/scheduler";
import { describe, expect, onTestFinished, test } from "vitest";
import { findChromium, launchChromium } from "../../harness/browser.ts";
import { serveHandler } from "../../harness/serve.ts";
import { startDynamoDb } from "../../harness/servers/dynamodb.ts";
import { spanText } from "../../src/options/words.ts";
import { billing } from "../fan-out/billing.ts";
import { keyed } from "../support/keyed.ts";
import { scheduled, today } from "../support/scheduled.ts";
import { failing, HOUR, MINUTE, never, SECOND } from "../support/world.ts";
import {
  act,
  button,
  confirm,
  effectOf,
  hasBrowser,
  loaded,
  open,
  page,
  refreshed,
  shows,
  signIn,
  useBrowser,
  visit,
} from "./browser.ts";
import { operated, tickAt } from "./operator.ts";
import { TOKEN } from "./site.ts";

const goTo = (query: string) => page.goto(page.url().replace(/(\?.*)?$/, query));
const firstRow = () => page.locator(".row h3, .lock h3").first().innerText();

async function searchFor(text: string): Promise<void> {
  await page.fill("#search", text);
  await refreshed(() => page.clock.runFor(SECOND));
}

async function tenants(count: number) {
  const store = memoryStore();
  const guard = createGuard({ store });
  for (let key = 1; key <= count; key++) await guard.run({ name: "billing", key }, () => {});
  return { store, guard };
}

describe.skipIf(!hasBrowser)("the page in Chromium", { timeout: 180_000 }, () => {
  useBrowser();

  test("after a sign-out a second tab shows the sign-in form, and a copy of the cookie changes nothing", async () => {
    const { store } = await tenants(1);
    const { url } = await open({ store });
    const [{ name, value }] = await page.context().cookies();
    const pause = async (key) => {
      const headers = { cookie: `${name}=${value}`, origin: url };
      return (await fetch(`${url}/api/pause`, { method: "POST", headers, body: JSON.stringify({ name: key }) })).status;
    };
    expect(await pause("before")).toBe(200);
    const other = await page.context().newPage();
    await other.goto(page.url());
    await Promise.all([other.waitForEvent("load"), other.getByRole("button", { name: "Sign out" }).click()]);

    expect(await pause("after")).toBe(401);
    await page.bringToFront();
    await page.clock.runFor(10 * SECOND);
    await shows("h1", "Sign in");
    await signIn();
    await shows("h3", "billing");
  });

  test("Back after a sign-out shows the sign-in form, also from the back/forward cache", async () => {
    const handler = adminHandler({ store: (await tenants(1)).store, token: TOKEN });
    // Whether Chromium keeps a page that is marked no-store depends on its version. Without the mark it always does.
    const server = await serveHandler(async (request) => {
      const response = await handler(request);
      response.headers.set("cache-control", "no-cache");
      return response;
    });
    onTestFinished(server.stop);
    const browser = await launchChromium(await findChromium(), {
      ignoreDefaultArgs: ["--disable-back-forward-cache"],
    });
    onTestFinished(() => browser.close());
    const tab = await browser.newPage();
    await tab.goto(`${server.url}/`);
    await tab.fill("#token", TOKEN);
    await tab.keyboard.press("Enter");
    await tab.getByRole("link", { name: "billing" }).waitFor();
    await tab.evaluate(
      `addEventListener("pageshow", ({ persisted }) => persisted && (sessionStorage.restored = document.querySelector("main").textContent))`,
    );
    await tab.getByRole("link", { name: "Locks" }).click();
    await tab.getByRole("button", { name: "Sign out" }).click();
    await tab.waitForSelector("#token");
    await tab.evaluate("history.go(-history.length + 3)");
    const seen = () =>
      tab
        .evaluate(`[location.search, sessionStorage.restored, document.querySelector("h1")?.textContent]`)
        .catch(() => {});
    await expect.poll(seen, { timeout: 60_000 }).toEqual(["", "", "Sign in"]);
  });

  test("one of 600 tenants that fails shows within 30 s, and a view that is older claims no health", async () => {
    const { store, guard } = await tenants(600);
    await open({ store });
    await shows("h1", "All 600 jobs are healthy.");
    await guard.run({ name: "billing", key: 42 }, failing).catch(() => {});
    await Promise.all([
      page.waitForResponse(/ping/).then((response) => response.finished()),
      page.clock.runFor(10 * SECOND),
    ]);
    await page.evaluate("fetch('?view=ping').then(() => {})");
    await page.clock.runFor(10 * SECOND);
    await shows("h1", "1 of 600 jobs needs attention.");

    await page.evaluate(`Object.defineProperty(document, "hidden", { value: true })`);
    await page.clock.runFor(40 * SECOND);
    await shows("h1", "health is not known");
    expect([await page.title(), await page.isVisible(".tally .ok")]).toEqual(["Out of date · tickguard", false]);
  });

  test("a tenant that failed once and now hangs is called stuck, with the reason", async () => {
    const w = operated();
    const job = { key: "acme", schedule: "* * * * *" };
    await w.deliver(0, job, failing);
    await w.at(MINUTE);
    w.start({ ...job, tick: tickAt(1) }, never);
    await w.at(10 * MINUTE);
    await open({ store: w.link.store });
    const { explanation } = await w.admin.status("job", { key: "acme" });
    expect(await page.innerText(".why")).toContain(`stuck ${explanation.slice(0, 15)}`);
    await shows(".why .earlier", "An earlier run failed");
    await goTo("?name=job&key=acme");
    await shows(".why", "An earlier run failed");
  });

  test("the error of a tick that went on to succeed is labelled as an earlier attempt's", async () => {
    const s = scheduled({ schedule: "0 12 * * *", run: ({ attempt }) => attempt === 1 && failing() });
    await s.wakeUntil("12:05");
    await open({ store: s.process().store }, "?name=job");
    await shows("#ticks tr.succeeded .earlier", "An earlier attempt failed");
  });

  test("a day shows its ten failures among 1,440 ticks, and there is no day from before the job", async () => {
    const isBad = (tick) => +tick >= today("13:00") && +tick < today("13:10");
    const s = scheduled(
      { schedule: "* * * * *", maxAttempts: 1, run: ({ tick }) => isBad(tick) && failing() },
      { start: today("00:00") },
    );
    await s.wakeUntil(today("10:00") + 48 * HOUR, () => s.wake());
    await open({ store: s.process().store }, "?name=job");
    const days = () => page.locator(".days li > *").evaluateAll((all) => all.map(({ title }) => title));
    const monday = "Mon, 05 Jan: 10 failed, 1,430 succeeded";
    expect(await days()).toEqual([monday, "Tue, 06 Jan: 1,440 succeeded", "Wed, 07 Jan: 1 waiting, 601 succeeded"]);
    expect(await page.locator(".legend li").allTextContents()).toEqual(["succeeded", "waiting", "failed"]);

    // Too long ago to be read whole, so it shows no colour until it is opened.
    await s.skipTo(today("10:00") + 96 * HOUR);
    await page.reload();
    expect((await days())[0]).toBe("Mon, 05 Jan: open it to read its ticks");
    expect(await page.locator(".days li:first-child rect").count()).toBe(0);
    await loaded(() => page.locator(".days a").first().click());
    expect((await days())[0]).toBe(monday);
  });

  test("the release of a run that hangs in the only process says that it takes a restart, and it does", async () => {
    const s = scheduled({ schedule: "0 12 * * *", run: ({ attempt }) => attempt === 1 && never() }, { onAlert() {} });
    s.replica();
    await s.skipTo("12:01");
    await open({ store: s.process().store }, "?name=job");
    expect(await effectOf('Release "job"')).toMatch(/two runs can overlap.*restart it if it is the only one/);
    expect((await s.status()).state).toBe("running");
    await confirm();
    await s.skipTo("12:10");
    expect(s.started).toHaveLength(1);
    s.replica();
    await s.skipTo("12:15");
    expect(s.started).toHaveLength(2);
  });

  test("the rest of a guard's fan-out is offered as a reopening that starts nothing, and its ids are in order", async () => {
    const w = operated();
    const service = billing(0, { next: (after) => (after ? [] : ["10", "9", "8", "100"]) });
    service.declines = (id) => id !== "8";
    await w.deliver(0, { maxAttempts: 1 }, (run) => service.run(run, w.link)).catch(() => {});
    await open({ store: w.link.store }, "?name=job");
    expect(await page.locator(".ids bdi.id").allTextContents()).toEqual(["9", "10", "100"]);
    expect(await effectOf('Reopen the rest of 2026-01-05 12:00 of "job"')).toMatch(
      /starts nothing.*redrive.*the 3 ids that failed/,
    );
  });

  test("the time of a tick covers all of its twenty legs", async () => {
    async function run({ checkpoint = 1, continueLater }, self) {
      if (checkpoint === 20) return;
      await self.sleep(SECOND);
      return continueLater(checkpoint + 1);
    }
    const s = scheduled({ schedule: "0 12 * * *", run });
    await s.wakeUntil("12:30");
    await open({ store: s.process().store }, "?name=job");
    const legs = s.started.map(({ at }) => at);
    expect([legs.length, await page.textContent("#ticks td.took")]).toEqual([20, spanText(legs.at(-1) - legs[0])]);
  });

  test("each id that fails in a fan-out has its own error, unless errors are hidden", async () => {
    const work = (id) => id !== "b" && Promise.reject(new Error(`No card for ${id}.`));
    const run = (given) => fanOut(given, { next: (after) => (after ? [] : ["d", "c", "b", "a"]), work });
    const job = { schedule: "0 12 * * *", maxAttempts: 1, run };
    const s = scheduled({}, { jobs: { job, hidden: { ...job, describeError: false } } });
    await s.wake();
    await open({ store: s.process().store }, "?name=job");
    expect(await page.locator(".ids li").allTextContents()).toEqual(
      [..."acd"].map((id) => `${id} Error: No card for ${id}.`),
    );
    expect(await s.state("hidden")).not.toContain("No card");
  });

  test("it names the host and the process that hold a lock or a guard's lease", async () => {
    const store = memoryStore();
    const lock = await createLocks({ store }).acquire("order");
    onTestFinished(async () => void (await lock.release()));
    void createGuard({ store }).run({ name: "job" }, never);
    await open({ store }, "?name=job");
    await shows(".facts", ` pid ${process.pid}`);
    await goTo("?view=locks");
    await shows(".holder", `${hostname().slice(0, 40)} pid ${process.pid}`);
  });

  test("Resolve beside five ticks that are due says five, and leaves none", async () => {
    const s = scheduled({ schedule: "0 * * * *" });
    await s.wake();
    await s.skipTo("17:00");
    await s.admin.backfill("job", { from: today("13:00"), to: today("16:00") });
    await open({ store: s.process().store }, "?name=job");
    await shows(".notice", "5 ticks are due.");
    const effect = await effectOf('Resolve 2026-01-05 13:00 to 2026-01-05 17:00 of "job"');
    expect([effect, (await s.status()).owed]).toEqual([expect.stringMatching(/^This resolves 5 ticks/), 5]);
    expect([await confirm(), (await s.status()).owed]).toEqual([effect, 0]);
  });

  test("a search puts the exact match first and stays in its view, and a lock may have a job's name", async () => {
    const { store } = await tenants(600);
    const locks = (holder) => createLocks({ store, holder });
    const lock = await locks("web-1").acquire("billing");
    const waiting = locks("web-2").acquire("billing", { waitFor: "3m", fair: true });
    onTestFinished(() => lock.release().then(async () => void (await (await waiting).release())));
    await open({ store });
    await searchFor("42");
    expect(await firstRow()).toMatch(/^billing 42\s*$/);

    await goTo("?name=billing");
    await searchFor("42");
    await shows("h2", "Tenants that match “42”");
    expect([await firstRow(), new URL(page.url()).search]).toEqual([
      expect.stringMatching(/^billing 42\s*$/),
      "?name=billing&q=42",
    ]);

    await expect.poll(async () => (await createAdmin({ store }).lockStatus("billing")).waiters).toHaveLength(1);
    await goTo("?view=locks&q=web-2");
    expect(await firstRow()).toContain("billing");
    await page.fill(".look-up [name=name]", "billing");
    await loaded(() => button("Look up").click());
    expect(await page.textContent("h1")).toBe("The lock “billing” is held.");
    expect(await effectOf('Release the lock "billing" from web-1')).toMatch(/^web-1 loses the lock, and web-2 is next/);
    expect((await createAdmin({ store }).lockStatus("billing")).holders).toMatchObject([{ holder: "web-1" }]);
  });

  test("it finds a key, shows its next tick in its own zone, and runs, pauses and cancels keys, which stay text", async () => {
    let isBroken = true;
    const world = keyed({ maxAttempts: 1, run: () => isBroken && failing() });
    const odd = `<b id=x>"a/b&c=007`;
    await world.set(odd, { cron: "0 9 * * *", timeZone: "Asia/Tokyo" }, { note: "<i id=x>" });
    for (let n = 10; n < 70; n++) await world.set(`bad-${n}`, { at: today("12:00") });
    await world.wake();
    isBroken = false;
    await open({ store: world.process().store }, "?name=job");
    await shows("#attention h2", "Keys that need attention: 60");
    await shows("#due", "Next: 2026-01-06 09:00 Asia/Tokyo");

    await act('Run 2026-01-05 12:00 of "job" for "bad-10"');
    await loaded(() => page.getByRole("link", { name: "List them all" }).click());
    await loaded(() => page.getByRole("link", { name: "More keys" }).click());
    expect(await effectOf('Unschedule "job" for "bad-69"')).toMatch(/open ticks are cancelled/);
    expect(await world.get("bad-69")).toBeDefined();
    await confirm();
    await world.wake();
    expect([await world.get("bad-69"), (await world.status()).keys.failing]).toEqual([undefined, 58]);

    await goTo("?");
    await searchFor(odd);
    await loaded(() => page.getByRole("link", { name: `job ${odd}` }).click());
    await shows(".facts", "2026-01-06 09:00 Asia/Tokyo");
    expect(await page.isVisible("#data samp")).toBe(false);
    await act(`Pause "job" for "${odd}"`);
    expect((await world.admin.status("job", { key: odd })).state).toBe("paused");
    expect(await page.locator("#x").count()).toBe(0);
  });

  test("from a Lambda it shows the keys of a job on DynamoDB, and cancels one", async () => {
    const dynamoDb = await startDynamoDb();
    onTestFinished(dynamoDb.stop);
    await dynamoDb.createTable("leases");
    await dynamoDb.createTable(schedulesTableDefinition("leases-schedules"));
    const where = { store: dynamoDbStore(dynamoDb.client(), { table: "leases" }), storeTimeout: "30s" };
    const scheduler = createScheduler({ ...where, jobs: { remind: { schedule: "dynamic", run() {} } } });
    for (const days of [3, 1, 2])
      await scheduler.schedule("remind", { key: `in-${days}`, schedule: { in: `${days}d` } });

    const serve = adminHandler({ ...where, token: TOKEN });
    const lambda = handle(new Hono().all("*", (c) => serve(c.req.raw)));
    // What a function URL does on either side of the function.
    const server = await serveHandler(async (request) => {
      const { host, pathname, search } = new URL(request.url);
      const { cookie, ...headers } = Object.fromEntries(request.headers);
      const result = await lambda({
        ...{
          version: "2.0",
          rawPath: pathname,
          rawQueryString: search.slice(1),
          headers,
          cookies: cookie?.split("; "),
        },
        requestContext: { domainName: host, http: { method: request.method } },
        body: await request.text(),
      });
      const cookies = (result.cookies ?? []).map((each) => ["set-cookie", each]);
      return new Response(result.body || null, {
        status: result.statusCode,
        headers: [...Object.entries(result.headers), ...cookies],
      });
    });
    onTestFinished(server.stop);
    await visit(server.url, "?name=remind");
    await signIn();
    expect(await page.locator("#due .key").allTextContents()).toEqual(["in-1", "in-2", "in-3"]);
    await act('Unschedule "remind" for "in-2"');
    expect(await scheduler.get("remind", { key: "in-2" })).toBeUndefined();
  });
});
