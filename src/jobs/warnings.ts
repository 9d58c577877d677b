// What an answer shows to be amiss, in words.

import { toIso } from "../options/tick.ts";
import type { Answer } from "./claim.ts";
import type { Warning } from "./events.ts";
import { isAhead } from "./ledger.ts";
import { isStampOf, nearestTick, standsIn } from "./owed.ts";
import type { Delivery, Loss, Policy } from "./policy.ts";

function cronsCollide({ seen }: Answer, delivery: Delivery): Warning | undefined {
  const { watermark } = seen.ledger;
  if (delivery.kind !== "tick" || watermark?.tick !== delivery.tick) return undefined;
  if (!delivery.cron || !watermark.cron || watermark.cron === delivery.cron) return undefined;
  return {
    code: "crons-collide",
    message: `The crons "${watermark.cron}" and "${delivery.cron}" share a tick and a name, so only one of them can succeed. Use scheduledJobs to give each its own job.`,
  };
}

/** A hold that equals the period drops about a third of the ticks to jitter. */
function holdTooTight(answer: Answer): Warning | undefined {
  if (answer.action !== "skip" || answer.reason !== "too-soon" || answer.tick === undefined) return undefined;
  const { holdUntil, idleUntil = -Infinity, lease, runs } = answer.seen.ledger;
  const last = lease ?? runs[0];
  if (holdUntil === undefined || holdUntil <= idleUntil || last?.tick === undefined) return undefined;
  if (answer.tick - last.tick < holdUntil - last.startedAt) return undefined;
  return {
    code: "hold-too-tight",
    message:
      "The ticks are far enough apart, but the previous one started late. Set lockAtLeastFor well below the period.",
  };
}

function tickAhead(answer: Answer): Warning | undefined {
  if (answer.action !== "run") return undefined;
  const { lease, watermark } = answer.leased;
  if (lease.tick === undefined || lease.tick === watermark?.tick) return undefined;
  if (!isAhead(lease.tick, answer.seen.time)) return undefined;
  return {
    code: "tick-ahead",
    message: "The tick is over a minute ahead of the store's clock, so it does not supersede earlier ticks.",
  };
}

function offSchedule(answer: Answer, delivery: Delivery, { owes }: Policy): Warning | undefined {
  if (answer.action !== "run" || delivery.kind !== "tick" || answer.leased.lease.tick !== delivery.tick || !owes) {
    return undefined;
  }
  const { ledger } = answer.seen;
  const nearest = nearestTick(ledger, owes, delivery.tick);
  if (isStampOf(nearest, delivery.tick)) return undefined;
  const how = standsIn(ledger, delivery.tick, nearest) ? "in place of" : "as well as";
  return {
    code: "off-schedule",
    message: `The platform does not follow this job's schedule: its tick ${toIso(delivery.tick)} runs ${how} ${toIso(nearest)}. Make the two agree.`,
  };
}

export function dropped({ from, to, cause }: Loss, isScheduled: boolean): Warning {
  const isGivenUp = cause === "exhausted";
  const ticksAre = from === to ? `Tick ${toIso(from)} is` : `The ticks from ${toIso(from)} to ${toIso(to)} are`;
  const message = isGivenUp
    ? `Tick ${toIso(from)} has failed for good, and is passed over.`
    : `${ticksAre} older than maxAge allows, and will not run.`;
  if (!isScheduled) return { code: "catch-up-dropped", message };
  return { code: isGivenUp ? "gave-up" : "tick-dropped", message };
}

export function warningsOf(answer: Answer, delivery: Delivery, policy: Policy): Warning[] {
  const found = [
    cronsCollide(answer, delivery),
    holdTooTight(answer),
    tickAhead(answer),
    offSchedule(answer, delivery, policy),
  ];
  return found.filter((warning) => warning !== undefined);
}

/** The invocation ends with owed ticks left. */
export function catchUpCut(from: number | undefined, to: number | undefined, why: string): Warning {
  const last = to === undefined ? "now" : toIso(to);
  const owed = from === undefined || from === to ? `Tick ${last} is` : `Ticks ${toIso(from)} to ${last} are`;
  return { code: "catch-up-cut", message: `${owed} left for the next invocation: ${why}.` };
}

/** The invocation went to earlier work, and nothing will bring its own tick again. */
export function tickReplaced(delivered: number, ran: number | undefined): Warning {
  const earlier = ran === undefined ? "a tickless call" : `tick ${toIso(ran)}`;
  return {
    code: "tick-replaced",
    message: `Tick ${toIso(delivered)} did not run, because the unfinished work of ${earlier} went first. Use catchUp() if every tick must run.`,
  };
}
