import { memoryStore } from "tickguard";
import { createAdmin } from "tickguard/admin";
import { expect, test } from "vitest";
import { OUTAGE } from "../../harness/fake-store.ts";
import { memoryStoreOn } from "../../src/stores/memory.ts";
import { operated } from "./operator.ts";

const ids = (statuses) => statuses.map(({ name, key }) => [name, key]);

test("a listing keeps to its namespace, and gives names and keys as they were written", async () => {
  const w = operated({ namespace: "prod" });
  await w.attempt({ namespace: "prod", name: "a/b %", key: "é/1" });
  await w.attempt({ namespace: "prod-2", name: "other" });
  await w.rows.swap("prod/job/%zz", undefined, { rev: "1", state: "?" });
  await w.rows.swap("prod/lock/a", undefined, { rev: "1", state: "?" });
  expect(ids(await w.listed())).toEqual([
    ["%zz", undefined],
    ["a/b %", "é/1"],
  ]);
});

test("a name lists that job and its tenants, and no job whose name only starts with it", async () => {
  const w = operated();
  for (const options of [{}, { key: "1" }, { name: "job-2" }]) await w.attempt(options);
  expect(ids(await w.listed({ name: "job" }))).toEqual([
    ["job", undefined],
    ["job", "1"],
  ]);
});

test("each job is listed once from a store that repeats rows and gives empty pages", async () => {
  const rows = memoryStore();
  for (const name of ["a", "b", "c"]) await createAdmin({ store: rows }).pause(name);
  const { rows: all, time } = await rows.list("");
  const pages = [[], all.slice(0, 2), [], [all[1], all[2], all[2]], []];
  const list = async (_, cursor = "0") => ({
    rows: pages[cursor],
    time,
    cursor: cursor < 4 ? `${+cursor + 1}` : undefined,
  });
  const listed = await Array.fromAsync(createAdmin({ store: { ...rows, list } }).list());
  expect(listed.map(({ name }) => name)).toEqual(["a", "b", "c"]);
});

test("an outage is an error within storeTimeout, and never an empty list", async () => {
  const w = operated();
  w.link.failFor(Infinity, OUTAGE);
  await expect(w.time.finish(w.listed())).rejects.toMatchObject({ code: "TICKGUARD_STORE" });
  await expect(w.time.finish(w.status())).rejects.toMatchObject({ code: "TICKGUARD_STORE" });
  expect(w.link.timers()).toBe(0);
});

test("the memory store's listing follows the rows that come and go after it was first listed", async () => {
  let now = 0;
  const store = memoryStoreOn(() => now);
  const put = (key, deleteAt = undefined) => store.swap(key, undefined, { rev: "1", state: "", deleteAt });
  const keys = async () => (await store.list("k")).rows.map(({ key }) => key);
  await put("k2", 10);
  expect(await keys()).toEqual(["k2"]);
  for (const key of ["k3", "l", "k1", "j"]) await put(key);
  now = 10;
  expect(await keys()).toEqual(["k1", "k3"]);
  await put("k2");
  expect(await keys()).toEqual(["k1", "k2", "k3"]);
});
