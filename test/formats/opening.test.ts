import { describe, expect, test } from "vitest";
import { anyJobFormat } from "../../src/engine/formats/any.ts";
import { keyFormat } from "../../src/keys/format.ts";
import { expectedOf } from "./changes.ts";
import { at } from "./clock.ts";
import { fixtures, isOld, open, titled } from "./fixtures.ts";
import { look } from "./look.ts";
import { NAME } from "./player.ts";

// Some are absent from a fixture's status, and must stay so. A field that came later is not compared.
const RELEASED_FIELDS = [
  ...["key", "state", "health", "nextDue", "schedule", "schedules", "lastError", "failingSince", "owed", "backlog"],
  ...["nextStart", "missedTicks", "fence", "lease", "pausedAt", "heldUntil", "progress", "fanOut", "lost", "reopened"],
  "runs",
];

const released = (status) => Object.fromEntries(RELEASED_FIELDS.map((field) => [field, status[field]]));

const isScheduled = ({ status }) => status.dynamicKey?.stage !== "unscheduled";

const typesOf = (alerts) => alerts.map(({ type }) => type);

describe.for(titled(fixtures))("%s", ([, fixture]) => {
  const expected = expectedOf(fixture);

  test("its status is what the release showed, alone and in the list", async () => {
    const job = await open(fixture);
    const shown = (await look(job)).status;
    expect(released(shown)).toEqual(released(expected.status));
    if (!isOld(fixture)) expect(shown).toMatchObject(expected.status);
    const status = await job.admin.status(NAME, fixture.keyRows ? {} : job.tenant);
    expect(await Array.fromAsync(job.admin.list())).toEqual([status]);
    expect(status.needsMigration).toBe(isOld(fixture) || undefined);
  });

  test("its ticks and its failed ids are what the release showed", async () => {
    const { ticks, failedIds } = await look(await open(fixture));
    expect({ ticks, failedIds }).toEqual({ ticks: expected.ticks, failedIds: expected.failedIds });
  });

  test("sendAlerts tells what the release had yet to tell, and only once", async () => {
    const { admin, store } = await open(fixture);
    const sent = [];
    const send = () => store.advanceUntil(admin.sendAlerts((alert) => void sent.push(alert)));
    await send();
    await send();
    expect(typesOf(sent).sort()).toEqual(expected.alerts.toSorted());
  });

  test("looking at it changes none of its rows", async () => {
    const job = await open(fixture);
    const before = await job.readRows();
    await look(job);
    await Array.fromAsync(job.admin.list());
    if (isOld(fixture)) await job.store.advanceUntil(job.admin.sendAlerts(() => {}));
    if (fixture.status.missedTicks && isScheduled(fixture)) {
      const range = { from: at("00:00"), to: at(fixture.now) };
      const { counts } = await job.admin.backfill(NAME, { ...job.tenant, ...range, force: true, dryRun: true });
      expect(counts.done + counts.unknown).toBe(0);
    }
    expect(await job.readRows()).toEqual(before);
  });
});

test.for(titled(fixtures.filter((fixture) => !isOld(fixture))))(
  "%s: a row that is read and written again loses nothing, and a key keeps its place in the index",
  ([, { rows, keyRows = {} }]) => {
    for (const [key, stored] of Object.entries(rows).filter(([key]) => key.startsWith("default/job/"))) {
      expect(JSON.parse(anyJobFormat.encode(anyJobFormat.decode(JSON.stringify(stored), key)))).toEqual(stored);
    }
    for (const [key, stored] of Object.entries(keyRows)) {
      const state = keyFormat.decode(JSON.stringify(stored.state), key);
      expect({ state: JSON.parse(keyFormat.encode(state)), ...keyFormat.index(state) }).toEqual(stored);
    }
  },
);
