// One delivery to a job that catches up: the missed ticks, oldest first, and then its own.

import type { Ask } from "../engine/asking.ts";
import type { Call, Turn } from "../engine/call.ts";
import { openCall } from "../engine/call.ts";
import { jobFormat, reusingStates } from "../engine/formats/index.ts";
import type { SkipReason } from "../engine/outcome.ts";
import type { Planner } from "../engine/policy.ts";
import type { Job } from "../engine/run.ts";
import type { Planning } from "../engine/state.ts";
import type { TurnResult } from "../engine/turn.ts";
import { takeTurn } from "../engine/turn.ts";
import { askForNextLeg, deliveryOf, guardPolicy } from "../guard/deliver.ts";
import type { Delivered, Guarded } from "../guard/options.ts";
import { skip } from "../guard/skips.ts";
import { toDate, toIso } from "../options/tick.ts";
import { readSchedule } from "../schedules/stored.ts";
import { sleep } from "../store/sleep.ts";
import { keepPace } from "./pace.ts";
import type { CatchingUp, CatchUpEnd } from "./planner/catch-up.ts";
import { planCatchUp } from "./planner/catch-up.ts";

export interface CatchUpSettings {
  /** How many missed ticks one invocation may run. */
  limit: number;
  maxAge: number | undefined;
}

/** Why ticks are left behind a skip. */
const BLOCKED: Partial<Record<SkipReason, string>> = {
  running: "another run holds the lease",
  "too-soon": "a hold has not passed",
};

const catchUpFormat = reusingStates(jobFormat(readSchedule));

function warnOfCut({ emit }: Turn, from: number | undefined, to: number, why: string): void {
  const ticks = from === undefined || from === to ? `Tick ${toIso(to)} is` : `Ticks ${toIso(from)} to ${toIso(to)} are`;
  emit({ type: "warning", code: "catch-up-cut", message: `${ticks} left for the next invocation: ${why}.` });
}

async function takeTurns<T>(
  call: Call,
  guarded: Guarded,
  catchingUp: Omit<CatchingUp, "room">,
  limit: number,
  job: Job<T>,
): Promise<Delivered<T>> {
  const own = catchingUp.delivery.tick;
  const pace = keepPace(call.host, call.abortAt);
  const roomAfter = (waitMs: number): CatchingUp["room"] =>
    pace.whyNotAfter(waitMs) ? "none" : pace.runs() < limit ? "any" : "own";
  let lastRun: Turn | undefined;
  let from: Ask<unknown>["from"] = "guess";

  async function leaveRest(turn: Turn, tick: number | undefined, why = `this one has run its limit of ${limit}`) {
    warnOfCut(lastRun ?? turn, tick, own, why);
    await askForNextLeg(guarded, own);
    return { status: "continued", tick: toDate(tick) } as const;
  }

  for (;;) {
    const [room, why] = [roomAfter(0), pace.whyNotAfter(0)];
    const planner: Planner<CatchUpEnd> = (state, time) => planCatchUp(state, { ...catchingUp, room }, time);
    const taken: TurnResult<T, CatchUpEnd> = await takeTurn(call, { planner, from }, job, own);
    const { turn, seen } = taken;
    if (taken.kind === "failed") throw taken.error;

    if (taken.kind === "refused") {
      const { reason: end } = taken;
      if (end.reason === "no-room") return { outcome: await leaveRest(turn, end.tick, why), seen };
      if (end.reason !== "too-soon" || !lastRun) {
        const outcome = skip(turn, end, taken.seen);
        const blocked = BLOCKED[end.reason];
        if (blocked && end.tick !== own) warnOfCut(turn.about(end.tick), end.tick, own, blocked);
        return { outcome, seen };
      }
      const waitMs = end.startsFrom - taken.seen.time.earliest;
      const hasRoom = roomAfter(waitMs) === "any" || (roomAfter(waitMs) === "own" && end.tick === own);
      if (!hasRoom) return { outcome: await leaveRest(turn, end.tick, pace.whyNotAfter(waitMs)), seen };
      await sleep(call.host, waitMs);
      from = "guess";
      continue;
    }

    const { outcome, tick } = taken;
    lastRun = turn;
    pace.count(taken.durationMs);
    if (outcome.status === "continued") {
      await askForNextLeg(guarded, tick);
      if (tick !== own) warnOfCut(turn, tick, own, "the job asked to continue later");
    }
    if (outcome.status === "continued" || tick === own) return { outcome, seen };
    if (outcome.status === "ran" && outcome.lease !== "released")
      return { outcome: await leaveRest(turn, tick, "the last run may not be recorded"), seen };
    from = "reply";
  }
}

/** The delivery must have a tick, and a schedule that has been checked. */
export async function catchUpTo<T>(
  guarded: Guarded,
  { limit, maxAge }: CatchUpSettings,
  job: Job<T>,
): Promise<Delivered<T>> {
  const { tick = 0, schedule = "", ...rest } = deliveryOf(guarded);
  const policy = guardPolicy(guarded, readSchedule);
  const planning: Planning = { wokenBy: "deliveries", missedTicks: "every", maxAgeMs: maxAge };
  const call = openCall(guarded, policy, catchUpFormat);
  try {
    return await takeTurns(call, guarded, { delivery: { ...rest, tick }, schedule, planning, policy }, limit, job);
  } finally {
    await call.close();
  }
}
