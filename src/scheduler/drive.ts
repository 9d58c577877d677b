// The turns of one wake-up of one job or key, for as long as it has ticks that may start.

import type { Ask } from "../engine/asking.ts";
import type { Call } from "../engine/call.ts";
import type { Seen } from "../engine/claim.ts";
import type { Invocation } from "../engine/invocation.ts";
import type { Plan, Planner } from "../engine/policy.ts";
import type { Job } from "../engine/run.ts";
import type { JobState } from "../engine/state.ts";
import type { TurnResult } from "../engine/turn.ts";
import { takeTurn } from "../engine/turn.ts";
import { MINUTE, SECOND } from "../options/duration.ts";
import { sleep } from "../store/sleep.ts";
import type { StoreTime } from "../store/store.ts";
import { keepPace } from "./pace.ts";
import { type Idle, withoutStamp } from "./planner/plan.ts";
import type { Line, Room } from "./room.ts";

export interface Driving {
  invocation: Invocation;
  room: Room;
  /** A key comes with a place, and with its row as the index had it. */
  line: Line;
  /** On the host's clock. After it, a run starts only if it is the job's first and did not have to wait. */
  lastStartAt: number;
  plan(state: JobState, time: StoreTime, hasRoom: () => boolean): Plan<Idle>;
  /** Gets what a run threw. */
  onFailure(error: unknown): void;
  onContinue(tick: number | undefined): Promise<unknown>;
}

// A backlog is shared out over wake-ups, since a platform limits the requests and the time of each.
const MAX_RUNS = 100;
// A key with more to do is found again, behind the others.
const MAX_RUNS_OF_KEY = 10;
export const MAX_WAKE_UP_MS = 15 * MINUTE;
/** A row that was seen longer ago is read again, since which tick is due depends on the time. */
export const FRESH_MS = SECOND;

/** Most often the reply to a run's result shows that another turn would do nothing. Gives what that would find. */
function unlessMoreToDo(seen: Seen | undefined, { plan }: Driving): Seen | undefined {
  if (!seen) return undefined;
  const planned = plan(seen.state, seen.time, () => true);
  const isIdle = "reason" in planned && !planned.isNews && planned.reason.heldUntil === undefined;
  return isIdle && planned.warnings.length === 0 ? { state: planned.state, time: seen.time } : undefined;
}

/** Gives what the last turn found in the row. Rejects only if the store failed. */
export async function drive(call: Call, driving: Driving, job: Job<unknown>): Promise<Seen | undefined> {
  const { host } = call;
  const { invocation, room, line, lastStartAt } = driving;
  const { stopper, lockAtMostFor = MAX_WAKE_UP_MS } = invocation;
  // A process that lives on has no next invocation to leave the rest to.
  const pace = keepPace(host, stopper ? Infinity : Math.min(call.abortAt, host.now() + lockAtMostFor));
  const maxRuns = line === "key" ? MAX_RUNS_OF_KEY : stopper ? Infinity : MAX_RUNS;
  let hasPlace = line === "key";
  let hasWaited = false;
  let from: Ask<Idle>["from"] = line === "key" ? "reply" : "read";

  function mayStartAfter(waitMs: number): boolean {
    const isLate = (hasWaited || pace.runs() > 0) && host.now() + waitMs > lastStartAt;
    return !isLate && !stopper?.stopping.aborted && pace.runs() < maxRuns && !pace.whyNotAfter(waitMs);
  }

  function hasRoom(): boolean {
    if (!mayStartAfter(0)) return false;
    hasPlace ||= room.take();
    return hasPlace;
  }

  const planner: Planner<Idle> = (state, time) => withoutStamp(driving.plan(state, time, hasRoom));
  const whyNotAfterAll = (): Idle | undefined => (stopper?.stopping.aborted ? {} : undefined);

  for (;;) {
    let taken: TurnResult<unknown, Idle>;
    try {
      taken = await takeTurn(call, { planner, from, whyNotAfterAll }, job);
    } finally {
      // After each run, so that jobs take turns.
      if (hasPlace) room.free();
      hasPlace = false;
    }

    if (taken.kind === "refused" && taken.reason.needsRoom) {
      const waitedFrom = host.now();
      hasPlace = mayStartAfter(0) && (await room.wait(line));
      if (!hasPlace) return taken.seen;
      hasWaited = true;
      from = host.now() - waitedFrom > FRESH_MS ? "read" : "reply";
    } else if (taken.kind === "refused") {
      const waitMs = (taken.reason.heldUntil ?? Infinity) - taken.seen.time.earliest;
      if (line === "key" || pace.runs() === 0 || !mayStartAfter(waitMs)) return taken.seen;
      await sleep(host, waitMs, stopper?.stopping);
      from = "read";
    } else {
      pace.count(taken.durationMs);
      if (taken.kind === "failed") driving.onFailure(taken.error);
      else if (taken.outcome.status === "continued") {
        await driving.onContinue(taken.tick);
        if (!stopper || stopper.stopping.aborted) return taken.seen;
      }
      const isRecorded: boolean =
        taken.kind === "ran" && taken.outcome.status === "ran" && taken.outcome.lease === "released";
      const last = isRecorded && unlessMoreToDo(call.lastSeen(), driving);
      if (last) return last;
      from = isRecorded ? "reply" : "read";
    }
  }
}
