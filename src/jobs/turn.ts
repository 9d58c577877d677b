// One turn: ask for the lease, and then run the job or say why not.

import { askForLease, returnLease, type Turn } from "./asking.ts";
import type { Call } from "./call.ts";
import type { Claim, Grant, Refusal, Seen } from "./claim.ts";
import { archive } from "./history/archive.ts";
import type { Continued, Ran, Skipped } from "./outcome.ts";
import { perform } from "./perform.ts";
import { deliveredTick, isPoll } from "./policy.ts";
import type { Job } from "./run.ts";
import { describeSkip } from "./skips.ts";
import { catchUpCut, dropped, tickReplaced, warningsOf } from "./warnings.ts";

export interface Performed<T> extends Pick<Turn, "emit"> {
  kind: "performed";
  tick: number | undefined;
  /** Only a scheduler's invocation outlives a failure. */
  outcome: Ran<Exclude<T, Continued>> | Continued | { status: "failed" };
  durationMs: number;
}

export type Step<T> = { seen: Seen | undefined } & (
  | Performed<T>
  | { kind: "held"; tick: number | undefined; waitMs: number }
  | { kind: "no-room"; tick: number | undefined }
  | { kind: "done"; outcome: Skipped | undefined }
);

export interface Terms extends Pick<Claim, "room"> {
  /** Reads the row, where the last reply may be out of date. */
  fresh: boolean;
  waitsOutHolds: boolean;
}

/** Why owed ticks are left behind a skip. */
const BLOCKED: Partial<Record<Refusal["reason"], string>> = {
  running: "another run holds the lease",
  "too-soon": "a hold has not passed",
};

function skip(call: Call, asking: Turn, refusal: Refusal): Skipped {
  const turn = call.turnFor(asking, refusal.tick);
  for (const warning of warningsOf(refusal, call.delivery, call.policy)) turn.emit({ type: "warning", ...warning });
  const skipped = describeSkip(refusal, turn);
  const { reason, message, unfinished } = skipped;
  turn.emit({ type: "skipped", reason, message, unfinished });

  const own = deliveredTick(call.delivery);
  const why = BLOCKED[reason];
  if (why && refusal.tick !== own) turn.emit({ type: "warning", ...catchUpCut(refusal.tick, own, why) });
  return skipped;
}

function tellLosses({ invocation, turnFor }: Call, turn: Turn, { losses }: Seen): void {
  const isScheduled = invocation.scheduled !== undefined;
  for (const loss of losses) {
    const { emit } = isScheduled ? turnFor(turn, loss.from) : turn;
    emit({ type: "warning", ...dropped(loss, isScheduled) });
  }
}

/** With no grant, the job runs unguarded. */
async function run<T>(call: Call, asking: Turn, grant: Grant | undefined, job: Job<T>): Promise<Step<T>> {
  const { host, invocation, delivery, policy } = call;
  const own = deliveredTick(delivery);
  const tick = grant ? grant.leased.lease.tick : own;
  const turn = call.turnFor(asking, tick);
  const { emit } = turn;
  const seen = grant?.seen;
  if (seen) tellLosses(call, turn, seen);
  if (invocation.stopping?.aborted) {
    if (grant) await returnLease(turn, grant);
    return { kind: "done", outcome: undefined, seen };
  }

  const warnings = grant ? warningsOf(grant, delivery, policy) : [];
  if (own !== undefined && tick !== own && !call.takesAllOwed) warnings.push(tickReplaced(own, tick));
  for (const warning of warnings) emit({ type: "warning", ...warning });
  const startedAt = host.now();
  // Beside the run, so that it delays nothing, and is done even if the run dies.
  const archiving = grant && archive(invocation, grant.leased, turn.timing.limit());
  try {
    const outcome = await perform(turn, grant, call.identify(turn, tick), job).catch((error: unknown) => {
      if (!invocation.scheduled) throw error;
      invocation.scheduled.onFailure(error);
      return { status: "failed" } as const;
    });
    return { kind: "performed", tick, outcome, durationMs: host.now() - startedAt, emit, seen };
  } finally {
    if (archiving) await archiving;
  }
}

export async function takeTurn<T>(call: Call, { room, fresh, waitsOutHolds }: Terms, job: Job<T>): Promise<Step<T>> {
  const { invocation, delivery } = call;
  const asking = call.newTurn(deliveredTick(delivery));
  const mayRunUnguarded = invocation.onStoreError === "run" && !isPoll(delivery);
  const answer = await askForLease(asking, { delivery, room, fresh, mayRunUnguarded });
  if (!answer || answer.action === "run") return run(call, asking, answer, job);

  const { seen } = answer;
  tellLosses(call, asking, seen);
  if (answer.action === "idle") return { kind: "done", outcome: undefined, seen };
  if (answer.action === "no-room") return { kind: "no-room", tick: answer.tick, seen };
  if (answer.reason === "too-soon" && waitsOutHolds) {
    return { kind: "held", tick: answer.tick, waitMs: answer.startsFrom - seen.time.earliest, seen };
  }
  return { kind: "done", outcome: isPoll(delivery) ? undefined : skip(call, asking, answer), seen };
}
