import { createServer } from "node:http";
import { createGuard, memoryStore } from "tickguard";
import { createAdmin } from "tickguard/admin";
import { expect, onTestFinished, test } from "vitest";
import { listen } from "../../harness/loopback.ts";
import { startWorker } from "../../harness/servers/workerd.ts";
import { COMMANDS } from "../../src/cli/commands/index.ts";
import { distantCron } from "../support/distant-cron.ts";
import { keysIn, onCall, resultsOf, TOKEN, terminal, wordsOf } from "./terminal.ts";

/** Puts a server of the test's own in place of HOST, and checks that nothing connects to it. */
async function aimed(line: string) {
  let connections = 0;
  const { url, stop } = await listen(createServer().on("connection", () => connections++));
  onTestFinished(() => stop().then(() => expect(connections).toBe(0)));
  return line.replaceAll("HOST", new URL(url).host);
}

test("status puts the unhealthy first, says why, and exits with 3", async () => {
  const { cli } = await onCall();
  const { out, code } = await cli("status");
  expect(code).toBe(3);
  expect(out.split("\n").slice(0, 3)).toEqual([
    expect.stringMatching(/^JOB +HEALTH +STATE +LAST RUN +NEXT DUE +HOLDER$/),
    expect.stringMatching(/^sync-stock +stuck +running +succeeded 18m ago +12m ago +worker-eu-2$/),
    expect.stringMatching(/^send-digest +overdue/),
  ]);
  expect(out).toMatch(/^billing +2 +1 failing, 1 ok$.*^"billing" for "acme": Attempt 1/ms);
  expect(out).toContain('"send-digest": Nothing has started');
  expect(await cli("status billing --key globex")).toMatchObject({ code: 0, out: expect.stringMatching(/Health +ok/) });
  expect((await cli("status billing --json")).json.jobs.map(({ key }) => key)).toEqual(["acme", "globex"]);
});

test("JSON through a handler is what the admin API gives, over several pages", async () => {
  const { cli, store } = await onCall();
  const admin = createAdmin({ store, namespace: "prod" });
  for (let key = 0; key < 120; key++) await admin.pause("tenant", { key });
  const { jobs } = (await cli("status --json")).json;
  expect(jobs).toHaveLength(126);
  expect(jobs[0]).toEqual(JSON.parse(JSON.stringify(await admin.status("sync-stock"))));
});

test("a namespace with no job is not called healthy", async () => {
  const { cli } = await onCall(memoryStore());
  expect(await cli("status")).toMatchObject({ code: 3, out: expect.stringContaining("No job has run") });
});

test("a mistyped name or key pauses nothing, and is told the right one", async () => {
  const { cli, store } = await onCall();
  const before = await keysIn(store);
  for (const [line, hint] of [
    ["pause sync-stok", 'Did you mean "sync-stock"?'],
    ["pause Sync-Stock", 'Did you mean "sync-stock"?'],
    ["pause billing --key acne", 'Did you mean "acme"?'],
    ["pause billing", "It has tenants"],
    ["pause brand-new", "add --new"],
    ["status sync_stock", 'Did you mean "sync-stock"?'],
  ]) {
    expect(await cli(line)).toMatchObject({ code: 1, out: "", err: expect.stringContaining(hint) });
  }
  expect(await keysIn(store)).toEqual(before);
  expect((await cli("pause brand-new --new --json")).json.state).toBe("paused");
});

test("a release with no fence changes nothing and gives the command, and one with another fence is refused", async () => {
  const { cli } = await onCall();
  for (const line of ["release sync-stock", "release-lock order:8841"]) {
    const refused = await cli(`${line} --fence 7 --json`);
    expect([refused.code, refused.json.error.reason]).toEqual([1, "replaced"]);
    const { code, err } = await cli(line);
    expect(code).toBe(2);
    expect((await cli(err.split(": tickguard ")[1])).out).toMatch(/^(Released|Took).* not stop(ped| its code)/s);
  }
  expect((await cli("history sync-stock --json")).json.runs[0].result).toBe("abandoned");
  expect((await cli("locks order:8841 --json")).json.locks[0].holders).toEqual([]);
});

test.each([
  "2026-01-06T03:00:00Z",
  " 2026-01-06 03:00:00 utc ",
  "2026-01-06t04:00+01:00",
  "Tue, 06 Jan 2026 03:00:00 GMT",
  "1767668400000",
])("a command in any case takes the tick %j", async (tick) => {
  const { cli, site } = await onCall();
  const url = ` ${site.url.toUpperCase()}/admin/?name=x `;
  const { json } = await cli([" Retry", " billing ", "--KEY=acme", "--Tick", tick, "--url", url, "--json"]);
  expect(json.reopened).toEqual(["2026-01-06T03:00:00.000Z"]);
});

test.each([
  ["stauts", 'Did you mean "status"?'],
  ["constructor", "Use status, keys"],
  ["status --jsno", 'Did you mean "--json"?'],
  ["--namspace prod status", 'Did you mean "--namespace"?'],
  ["pause sync-stock --fence 1", "pause has no --fence"],
  ["pause", "needs a name"],
  ["pause sync-stock send-digest", "takes one name"],
  ["pause sync-stock --key", "--key needs a value"],
  ["pause sync-stock --key --new", "--key needs a value"],
  ["pause billing --key acme --key globex", "given twice"],
  ["pause typo --new=false", "takes no value"],
  ["pause sync-stock -n staging", "--namespace does not go with --url"],
  ["retry sync-stock --tick '2026-01-06 03:00'", "a time with a zone"],
  ["retry sync-stock", "tickguard ticks sync-stock"],
  ["init", "init needs --store"],
  ["status --store postgress://HOST/x", 'Did you mean "postgres"?'],
  ["status --store http://HOST", "goes after --url"],
  ["status --store dynamodb://t?regoin=x&endpoint=http://HOST", 'Did you mean "region"?'],
])("%s exits with 2 and says what is right", async (line, advice) => {
  const { cli } = await onCall(memoryStore());
  await cli("pause sync-stock --new");
  expect(await cli(await aimed(line))).toMatchObject({ code: 2, out: "", err: expect.stringContaining(advice) });
});

test("with no place or two places in the environment, it does not guess", async () => {
  expect((await terminal()("status")).err).toContain("Say where the jobs are");
  const { cli } = await onCall();
  expect((await cli("status", { TICKGUARD_STORE: "sqlite:x.db" })).err).toContain("are both set");
});

test.each([
  "redis://:hunter2@HOST status",
  "status redis://:hunter2@HOST",
  `status --grace postgres://${"u".repeat(38)}:hunter2hunter2@HOST`,
  "status --store redis://HOST#hunter2@HOST",
  "status --store redis://HOST/hunter2@HOST",
  "doctor --store redis:me:hunter2@HOST",
  "status --store rediz://:hunter2@HOST",
  "status --url http://me:hunter2@HOST",
  "--token hunter2 status",
  "status --password=hunter2",
])("%s does not repeat the secret", async (line) => {
  const { code, out, err } = await terminal({ TICKGUARD_TOKEN: TOKEN })(await aimed(`${line} --json`));
  expect(code).toBe(2);
  expect(out + err).not.toContain("hunter");
});

test("a short password does not garble the command that is offered", async () => {
  const { cli } = await onCall();
  const { err } = await cli("release sync-stock", { TICKGUARD_STORE_PASSWORD: "1" });
  expect(err).toMatch(/tickguard release sync-stock --fence 1767668100000000$/);
});

test("stored text reaches the terminal with no escape, in tables, errors and JSON", async () => {
  const { cli, store } = await onCall(memoryStore());
  const name = "it's \u202eevil";
  const holder = "\u001b[2J\u009b31m\nx";
  await createGuard({ store, namespace: "prod", holder: "a-holder" }).run({ name }, async () => {
    const [{ key, rev, state }] = (await store.list("")).rows;
    await store.swap(key, rev, { rev: "x", state: state.replace('"a-holder"', JSON.stringify(holder)) });
    for (const line of [["status"], ["status", name], ["release", name], ["pause", name]]) {
      const { out, err } = await cli(line);
      expect(out + err).toContain("\\u001b[2J\\u009b31m\\u000ax");
      expect((out + err).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
    }
    const { out, json } = await cli("status --json");
    expect(out.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(json.jobs[0]).toMatchObject({ name, lease: { holder } });
    expect((await cli(["release", name])).err).toContain("release 'it'\\''s ");
  });
});

test("a wrong token, another site, a redirect and silence each fail with their own cause", async () => {
  const { cli, site } = await onCall();
  const wrong = await cli("status", { TICKGUARD_TOKEN: "not-the-token" });
  expect(wrong).toMatchObject({ code: 1, err: expect.stringContaining("refused the token") });
  const other = await listen(
    createServer(({ url }, response) => {
      if (url.startsWith("/moved")) response.writeHead(307, { location: `${site.url}/api/jobs` }).end();
      else if (url.startsWith("/shop")) response.end("{}");
      // A change reads the status first. The change itself gets no answer.
      else if (url.startsWith("/api/status")) response.writeHead(404).end('{"error":{"reason":"unknown"}}');
    }),
  );
  onTestFinished(other.stop);
  expect((await cli(`pause x --new --url ${other.url}/shop`)).err).toContain("200, and not as an admin handler");
  expect((await cli(`status --url ${other.url}/moved`)).err).toContain("answered 307");
  // The same limit holds for the read, which must be answered in time.
  expect((await cli(`pause x --new --url ${other.url} --timeout 4s`)).err).toMatch(/within 4000 ms.*may have been/);
});

test("each command's help has examples of that command", async () => {
  const cli = terminal();
  for (const [word, { examples }] of COMMANDS) {
    const { code, out } = await cli(`${word} --help`);
    expect([code, out]).toEqual([0, (await cli(`help ${word}`)).out]);
    expect(out).toContain(examples[0]);
    expect(wordsOf(examples[0])[1]).toBe(word);
    expect((await cli("")).out).toContain(`  ${word} `);
  }
});

test("on workerd, it operates a job in Durable Objects, and doctor passes only what it checked", async () => {
  const bindings = { ADMIN_TOKEN: TOKEN, STAGE: "prod" };
  const worker = await startWorker(new URL("../ops/fixtures/worker.ts", import.meta.url), { bindings });
  onTestFinished(worker.stop);
  const cli = terminal({ TICKGUARD_URL: `${(await worker.miniflare.ready).origin}/admin`, TICKGUARD_TOKEN: TOKEN });
  const fire = (hoursAgo) => worker.scheduled(distantCron(), Date.now() - hoursAgo * 3_600_000);
  const runs = async () => (await cli("history sync-stock --json")).json.runs.length;

  await fire(2);
  await expect.poll(async () => (await cli("status")).code, { timeout: 20_000 }).toBe(0);
  await cli("pause sync-stock");
  await fire(1);
  expect(await runs()).toBe(1);
  await cli("resume sync-stock");
  await fire(0);
  expect(await runs()).toBe(2);
  expect((await cli("locks")).out).toContain("No lock is in use");
  expect(resultsOf(await cli("doctor --json"))).toEqual({
    reach: "passed",
    clock: "passed",
    listing: "passed",
    writing: "unchecked",
    race: "unchecked",
    ttl: "unchecked",
    eviction: "unchecked",
  });
});
