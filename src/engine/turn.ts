// One turn: ask for the lease with the tick that the planner picks, run the job once, and record how that ended.
// Callers come in by `takeTurn`, or by `runTick` to run unguarded. Whether another turn follows is up to them.

import type { Ask } from "./asking.ts";
import { askForLease, returnLease } from "./asking.ts";
import type { Call, Turn } from "./call.ts";
import type { Grant, Seen } from "./claim.ts";
import { copyToHistory, dropCopied } from "./history/archive.ts";
import type { Performed } from "./outcome.ts";
import { perform } from "./perform.ts";
import type { PlanWarning } from "./policy.ts";
import type { Job } from "./run.ts";

interface Started {
  tick: number | undefined;
  durationMs: number;
}

export type TurnResult<T, Reason> = { turn: Turn; seen: Seen | undefined } & (
  | (Started & { kind: "ran"; outcome: Performed<T> })
  | (Started & { kind: "failed"; error: unknown })
  | { kind: "refused"; reason: Reason; seen: Seen }
);

function warn(turn: Turn, warnings: PlanWarning[]): void {
  for (const { tick, ...warning } of warnings) {
    (tick === undefined ? turn : turn.about(tick)).emit({ type: "warning", ...warning });
  }
}

/** With no grant, the job runs unguarded. */
export async function runTick<T>(
  asking: Turn,
  tick: number | undefined,
  grant: Grant | undefined,
  job: Job<T>,
): Promise<TurnResult<T, never>> {
  const turn = asking.about(tick);
  const { row } = turn;
  const seen = grant?.seen;
  warn(turn, grant?.warnings ?? []);

  const startedAt = row.host.now();
  // Beside the run, so that it delays nothing, and is done even if the run dies.
  const copying = grant && copyToHistory(turn, grant.leased);
  let taken: TurnResult<T, never>;
  try {
    const outcome = await perform(turn, tick, grant, job);
    taken = { kind: "ran", outcome, tick, durationMs: row.host.now() - startedAt, turn, seen };
  } catch (error) {
    taken = { kind: "failed", error, tick, durationMs: row.host.now() - startedAt, turn, seen };
  }
  if (copying) await dropCopied(turn, await copying);
  return taken;
}

/** `delivered` is the tick that the caller came for, if any. Rejects only if the store failed. */
export async function takeTurn<T, Reason>(
  call: Call,
  ask: Ask<Reason>,
  job: Job<T>,
  delivered?: number,
): Promise<TurnResult<T, Reason>> {
  const turn = call.newTurn(delivered);
  const answer = await askForLease(turn, ask);
  if (!answer) return runTick(turn, delivered, undefined, job);
  const { seen, warnings } = answer;
  if (!("leased" in answer)) {
    warn(turn, warnings);
    return { kind: "refused", reason: answer.reason, seen, turn };
  }
  const reason = ask.whyNotAfterAll?.();
  if (reason === undefined) return await runTick(turn, answer.leased.lease.tick, answer, job);
  warn(turn, warnings);
  await returnLease(turn, answer);
  return { kind: "refused", reason, seen, turn };
}
