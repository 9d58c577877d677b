// Which alerts a job's row calls for. An incident lasts until the job is healthy, and raises each of its types once.
// Ticks that were given up or missed are counted in the row, so each is told whatever has become of the job since.

import { isAhead } from "../engine/facts.ts";
import type { AlertType, ErrorText, JobState, TalliedAlert, Told } from "../engine/state.ts";
import type { Checkup } from "../health/index.ts";
import { DEFAULT_GRACE_MS, judgeHealth } from "../health/index.ts";
import { withoutDeadLease } from "../health/lease.ts";
import { failingTick } from "../health/trouble.ts";
import { DAY, HOUR, SECOND } from "../options/duration.ts";
import { tickText } from "../options/words.ts";
import { countText } from "../schedules/count.ts";
import type { StoreTime } from "../store/store.ts";
import type { Sender } from "./told.ts";

export interface DueAlert {
  type: AlertType;
  tick: number | undefined;
  /** What follows the job's name in the message. */
  text: string;
  error?: ErrorText | undefined;
  /** Of a tallied alert: how many are new, and how many there have been. */
  count?: number;
  total?: number;
}

/** The least time between two alerts of a type. What comes meanwhile is counted into the next. */
const QUIET_MS: Record<TalliedAlert, number> = { "gave-up": HOUR, missed: DAY, conflict: 0 };

export const isTallied = (type: AlertType): type is TalliedAlert => type in QUIET_MS;

const ticksText = (count: number, tick: number): string =>
  count === 1 ? `tick ${tickText(tick)}` : `${countText(count)}, the latest at ${tickText(tick)}`;

function textOf(type: TalliedAlert, count: number, tick: number, { health, explanation }: Checkup): string {
  if (type === "gave-up") return `gave up ${ticksText(count, tick)}. ${health === "ok" ? "" : explanation}`.trim();
  if (type === "missed") {
    return `missed ${ticksText(count, tick)}, since a newer tick came first. Run them again if they matter, or set missedTicks.`;
  }
  return "has versions with different schedules, which have been taking turns for over 30 minutes. Stop the old one.";
}

function tallied(state: JobState, told: Told, checkup: Checkup, time: StoreTime): DueAlert[] {
  return (Object.keys(QUIET_MS) as TalliedAlert[]).flatMap((type): DueAlert[] => {
    const [total = 0, tick = 0] = state.tallies?.[type] ?? [];
    const [before = 0, toldAt = -Infinity] = told.tallies?.[type] ?? [];
    // One that lies ahead was stamped by a wrong clock.
    const isQuiet = time.earliest < toldAt + QUIET_MS[type] && !isAhead(toldAt, time);
    if (total <= before || isQuiet) return [];
    const count = total - before;
    const text = textOf(type, count, tick, checkup);
    if (type === "conflict") return [{ type, tick: undefined, text, total }];
    return [
      {
        type,
        tick,
        text,
        count,
        total,
        error: type === "gave-up" ? (checkup.keys ?? state.trouble)?.error : undefined,
      },
    ];
  });
}

function ofIncident(state: JobState, { healths, explanation, nextDue, keys }: Checkup, time: StoreTime): DueAlert[] {
  const alerts: DueAlert[] = [];
  const failing = keys?.isAlarming ? { tick: undefined } : failingTick(state, time);
  if (failing && healths.includes("failing")) {
    alerts.push({
      type: "failing",
      ...failing,
      text: `is failing. ${explanation}`,
      error: (keys ?? state.trouble)?.error,
    });
  }
  if (healths.includes("stuck")) {
    alerts.push({ type: "stuck", tick: state.lease?.tick ?? nextDue, text: `is stuck. ${explanation}` });
  }
  if (healths.includes("overdue")) alerts.push({ type: "overdue", tick: nextDue, text: `is overdue. ${explanation}` });
  return alerts;
}

/** These say that the job is unwell, so `recovered` follows them. */
export const opensIncident = (type: AlertType): boolean =>
  type !== "missed" && type !== "conflict" && type !== "recovered";

const INDEX_LAG_MS = 30 * SECOND;

/** A key's first failure may be its last, and the index may not show it yet when that is told. */
function isIndexBehind({ keys }: Checkup, told: Told, due: DueAlert[], time: StoreTime): boolean {
  if (!keys) return false;
  const [, toldAt = -Infinity] = told.tallies?.["gave-up"] ?? [];
  return due.some(({ type }) => type === "gave-up") || (keys.readAt < toldAt + INDEX_LAG_MS && !isAhead(toldAt, time));
}

/** In the order in which to send them. */
export function dueAlerts(
  stored: JobState,
  told: Told,
  time: StoreTime,
  { grace = DEFAULT_GRACE_MS, keys }: Pick<Sender, "grace" | "keys">,
): DueAlert[] {
  const state = withoutDeadLease(stored, time);
  const { incident = [] } = told;
  const checkup = judgeHealth(state, time, grace, keys);
  const ofHealth = ofIncident(state, checkup, time).filter(({ type }) => !incident.includes(type));
  const due = [...ofHealth, ...tallied(state, told, checkup, time)];
  const isOver = checkup.health === "ok" && (incident.length > 0 || due.some(({ type }) => opensIncident(type)));
  if (!isOver || isIndexBehind(checkup, told, due, time)) return due;
  return [
    ...due,
    { type: "recovered", tick: state.runs[0]?.tick, text: `has recovered. ${checkup.explanation}`.trim() },
  ];
}
