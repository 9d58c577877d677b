import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createPlayer, ENTRIES, storeWith } from "./player.ts";

export const current = Object.assign({}, ...(await Promise.all(ENTRIES.map((entry) => import(`tickguard${entry}`)))));

const folder = join(import.meta.dirname, "recorded");

/** Each has a `title` such as "10559f9/guard: running". */
export const fixtures = globSync("*/*.json", { cwd: folder, exclude: ["*/locks.json"] })
  .sort()
  .flatMap((file) =>
    Object.entries(JSON.parse(readFileSync(join(folder, file), "utf8"))).map(([name, fixture]) => ({
      title: `${file.replace(".json", "").replace("\\", "/")}: ${name}`,
      ...fixture,
    })),
  );

const jobKeyOf = (rows) => Object.keys(rows).find((key) => key.startsWith("default/job/"));

/** Whether its job's row has a format that is migrated. */
export const isOld = ({ rows }) => rows[jobKeyOf(rows)].tickguard < 3;

/** For `test.for` and `describe.for`, which would cut a long `$title` short. */
export const titled = (list) => list.map((fixture) => [fixture.title, fixture]);

export const fixtureOf = (title) => fixtures.find((fixture) => fixture.title === title);

/** Today's code, on a store that holds the fixture's rows at the time of its recording. */
export async function open({ now, rows, keyRows = {}, program }) {
  const player = createPlayer(current, await storeWith(current, now, rows, keyRows), program);
  const read = async (key) => (await player.store.read(key)).row;
  const readKey = async (key) => (await player.store.keys.read(key)).row;
  return Object.assign(player, {
    /** The recorded rows as they are now, with their revisions. */
    readRows: () => Promise.all([...Object.keys(rows).map(read), ...Object.keys(keyRows).map(readKey)]),
    format: async () => JSON.parse((await read(jobKeyOf(rows))).state).tickguard,
  });
}
