// One call's turn at the row: review the ledger, decide, and start the run. No I/O, clock or randomness.

import type { Decision } from "../lease/rules.ts";
import type { StoreTime } from "../lease/store.ts";
import { decide } from "./decide.ts";
import { type Checkpoint, type Ledger, MAX_AHEAD_MS } from "./ledger.ts";
import type { SkipReason } from "./outcome.ts";
import { type Delivery, deliveredTick, isPoll, type Policy } from "./policy.ts";
import { type Loss, noteSchedule, writeOff } from "./review.ts";
import { type Ending, finish } from "./settle.ts";
import { type BeforeStart, type Claimant, giveBack, type Leased, start } from "./start.ts";

export interface Claim {
  claimant: Claimant;
  delivery: Delivery;
  policy: Policy;
  /** Which ticks the caller can still run: any, only the delivery's own, or none. */
  room: "any" | "own" | "none";
}

/** What the store left unanswered: a grant whose job was never called, or the end of a run. */
export type Leftover = { before: BeforeStart } | { ending: Ending; policy: Policy };

/** The ledger that an answer was based on, and when. */
export interface Seen {
  ledger: Ledger;
  time: StoreTime;
}

export interface Grant {
  action: "run";
  seen: Seen;
  /** The ledger as it was written. */
  leased: Leased;
  before: BeforeStart;
  checkpoint: Checkpoint | undefined;
  lastSucceededTick: number | undefined;
  losses: Loss[];
}

export interface Refusal {
  action: "skip";
  seen: Seen;
  reason: SkipReason;
  tick: number | undefined;
}

export type Answer =
  Grant | Refusal | { action: "no-room"; seen: Seen; tick: number | undefined } | { action: "idle"; seen: Seen };

/** Does what the holder of the row's lease could not get through to the store. */
export function takeUp(ledger: Ledger, leftover: Leftover | undefined): Ledger {
  const { lease } = ledger;
  if (!lease || !leftover) return ledger;
  if ("before" in leftover) return giveBack(ledger, lease, leftover.before);
  return finish(ledger, lease.token, leftover.ending, leftover.policy).next ?? ledger;
}

function lastSucceededBefore({ settled }: Ledger, before: number): number | undefined {
  return settled.findLast(({ fate, to }) => fate === "succeeded" && to < before)?.to;
}

function hasRoom({ room, delivery }: Claim, tick: number | undefined): boolean {
  return room === "any" || (room === "own" && tick === deliveredTick(delivery));
}

/** `leftover` is what this process has left for the lease that the row shows. */
export function claim(
  stored: Ledger,
  wish: Claim,
  leftover: Leftover | undefined,
  time: StoreTime,
): Decision<Ledger, Answer> {
  const { claimant, delivery, policy } = wish;
  const tidied = takeUp(stored, leftover);
  const noted = noteSchedule(tidied, policy, time);
  const { ledger, losses } = writeOff(noted, delivery, policy, time);
  const decision = decide(ledger, delivery, policy, time);
  const seen = { ledger, time };

  if (decision.action === "run" && hasRoom(wish, decision.open.tick)) {
    const { open } = decision;
    const leased = start(ledger, open, claimant, policy, time);
    const lastSucceededTick = lastSucceededBefore(ledger, open.tick ?? time.latest + MAX_AHEAD_MS);
    const { checkpoint, ...before } = open;
    return { next: leased, result: { action: "run", seen, leased, before, checkpoint, lastSucceededTick, losses } };
  }

  const result: Answer =
    decision.action === "run" ? { action: "no-room", seen, tick: decision.open.tick } : { ...decision, seen };
  // A skip costs no write. A poll does store a new schedule, since health would go by the old one until the next run.
  const hasNews = tidied !== stored || (noted !== tidied && isPoll(delivery) && stored.fence > 0);
  return hasNews ? { next: noted, result } : { result };
}
