import { clockOf } from "../../test/formats/clock.ts";
import { look } from "../../test/formats/look.ts";
import {
  createPlayer,
  type KeyRows,
  NAME,
  type Player,
  type Program,
  type Rows,
  type Step,
  storeWith,
  type Version,
} from "../../test/formats/player.ts";
import type { Scene } from "./scenes/scene.ts";

interface Stored {
  program: Program;
  now: string;
  rows: Rows;
  keyRows?: KeyRows;
  succeeded: string[];
}

/** What the release makes of these rows. Each question gets a copy of its own. */
export async function describeRows(release: Version, stored: Stored, after: Step[]): Promise<object> {
  const open = async () =>
    createPlayer(release, await storeWith(release, stored.now, stored.rows, stored.keyRows), stored.program);
  const shown = await look(await open());
  const alerts = await (await open()).admin.sendAlerts(() => {});
  const player = await open();
  await player.play(...after);
  return { ...stored, ...shown, alerts: alerts.map(({ type }) => type), after, happened: player.happened };
}

async function readKeyRow({ store: { keys }, tenant }: Player): Promise<KeyRows> {
  const group = `default/job/${NAME}/`;
  const key = group + encodeURIComponent(String(tenant.key));
  const row = (await keys?.read(key))?.row;
  if (!keys || !row) throw new Error("A scene did not schedule its key.");
  const [wakeAt] = (await keys.firstWakeAts([group])).wakeAts;
  const attention = (await keys.listAttention(group, { limit: 1 })).entries.length > 0 || undefined;
  return { [key]: { state: JSON.parse(row.state), wakeAt, attention } };
}

export async function recordScene(release: Version, { program, before, after }: Scene): Promise<object> {
  const store = await storeWith(release, "00:00");
  const player = createPlayer(release, store, program);
  for (const step of before) {
    if (typeof step !== "function" && step[0] === "sendAlerts") await player.admin.sendAlerts(() => {});
    else await player.play(step);
  }
  const refusal = player.happened.find(({ refused }) => refused);
  if (refusal) throw new Error(`A scene did not reach its state, since the release refused ${refusal.refused}.`);
  const { rows, cursor } = await store.list("");
  if (cursor !== undefined) throw new Error("A scene left more than one page of rows.");
  const stored = {
    program: player.program,
    now: clockOf(store.now()),
    rows: Object.fromEntries(rows.map(({ key, state }) => [key, JSON.parse(state)])),
    ...(program.hasKeys && { keyRows: await readKeyRow(player) }),
    succeeded: [...player.succeeded],
  };
  return describeRows(release, stored, after);
}

/** JSON with a line for each field of a fixture, and for each of its rows and runs. */
export function formatFixtures(fixtures: Record<string, object>): string {
  const block = (brackets: string, indent: string, lines: string[]): string =>
    `${brackets[0]}\n${lines.map((line) => `${indent}  ${line}`).join(",\n")}\n${indent}${brackets[1]}`;
  const fields = (object: object, format: (value: never, name: string) => string): string[] =>
    Object.entries(object).map(([name, value]) => `${JSON.stringify(name)}: ${format(value as never, name)}`);
  const flat = (value: unknown): string => JSON.stringify(value);

  function formatField(value: unknown[], name: string): string {
    if (name === "rows" || name === "keyRows") return block("{}", "    ", fields(value, flat));
    return name === "happened" ? block("[]", "    ", value.map(flat)) : flat(value);
  }
  const formatFixture = (fixture: object): string => block("{}", "  ", fields(fixture, formatField));
  return `${block("{}", "", fields(fixtures, formatFixture))}\n`;
}
