import { styleText } from "node:util";
import { INSTANCES } from "./job.ts";
import { type Entry, UNITS_A_RUN } from "./warehouse.ts";

const LANE_WIDTH = 27;
const COLORS = {
  started: "cyan",
  deducted: "green",
  charged: "green",
  succeeded: "green",
  skipped: "yellow",
  repeated: "yellow",
  failed: "red",
  killed: "red",
  down: "red",
  up: "cyan",
} as const;

/** The last of `count` entries alike. */
type Row = Entry & { count: number };

/** Charges and repeats that follow each other share one row each, though they come mixed. */
function toRows(entries: Entry[]): Row[] {
  const rows: Row[] = [];
  let open: Partial<Record<Entry["type"], Row>> = {};
  for (const entry of entries) {
    if (entry.type !== "charged" && entry.type !== "repeated") open = {};
    const row = open[entry.type];
    if (row) {
      Object.assign(row, entry, { count: row.count + 1 });
    } else {
      const first = { ...entry, count: 1 };
      open[entry.type] = first;
      rows.push(first);
    }
  }
  return rows.sort((one, other) => one.atMs - other.atMs);
}

const clockOf = (tick: number): string => new Date(tick).toISOString().slice(11, 16);

function describe(row: Row): string {
  switch (row.type) {
    case "started":
      return `${clockOf(row.tick)} starts${row.attempt > 1 ? `, attempt ${row.attempt}` : ""}`;
    case "deducted":
      return `${clockOf(row.tick)} deducts ${UNITS_A_RUN}`;
    case "charged":
      return `${clockOf(row.tick)} charges ${row.count}`;
    case "skipped":
      return `${clockOf(row.tick)} skips: ${row.reason}`;
    case "succeeded":
      return `${clockOf(row.tick)} succeeds`;
    case "failed":
      return `${clockOf(row.tick)} fails: ${row.why}`;
    case "repeated":
      return `repeats ${row.count}, same keys`;
    case "killed":
      return "killed (SIGKILL)";
    case "down":
      return "── the warehouse goes down ──";
    case "up":
      return "── the warehouse is back ──";
  }
}

/** One lane an instance, with a bar down the lane while a run is under way. */
export function drawTimeline(entries: Entry[], showsCharges: boolean): string[] {
  const startMs = entries[0]?.atMs ?? 0;
  const running = new Set<string | undefined>();
  const lines = toRows(entries).map((row) => {
    if (row.type === "started" || row.type === "charged" || row.type === "repeated") running.add(row.instance);
    else running.delete(row.instance);
    const text = styleText(COLORS[row.type], describe(row).padEnd(LANE_WIDTH));
    const lanes = INSTANCES.map((instance) =>
      instance === row.instance ? text : (running.has(instance) ? "│" : "").padEnd(LANE_WIDTH),
    );
    const seconds = ((row.atMs - startMs) / 1000).toFixed(1).padStart(4);
    const total = String(showsCharges ? row.charges : row.stock).padStart(5);
    return `${seconds}s  ${total}  ${row.instance ? lanes.join("") : text}`.trimEnd();
  });
  const lanes = INSTANCES.map((instance) => `instance ${instance}`.padEnd(LANE_WIDTH)).join("");
  return [styleText("dim", ` time  ${showsCharges ? " paid" : "stock"}  ${lanes}`.trimEnd()), ...lines];
}
