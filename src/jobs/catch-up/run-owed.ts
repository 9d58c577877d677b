import { createEmitter, LISTENER_TIMEOUT_MS } from "../../lease/events.ts";
import { rowKey } from "../../lease/keys.ts";
import { DEFAULT_NAMESPACE } from "../../lease/options.ts";
import { openRow } from "../../lease/row.ts";
import { sleep } from "../../lease/sleep.ts";
import type { StoreTime } from "../../lease/store.ts";
import { planTiming } from "../../lease/timing.ts";
import { MINUTE, SECOND } from "../../options/duration.ts";
import { ConfigError, type StoreError } from "../../options/errors.ts";
import { toIso } from "../../options/tick.ts";
import type { EventDetails } from "../events.ts";
import { execute, type Invocation } from "../execute.ts";
import type { Outcome } from "../outcome.ts";
import type { Job } from "../run.ts";
import { type JobState, jobFormat } from "../state.ts";
import { backlogOf, heldForMs, nextOwed } from "./owed.ts";

// A hold of a minute, on a store whose clock is a second wide.
const MAX_HOLD_WAIT_MS = MINUTE + 2 * SECOND;
// A tick that the platform cuts off loses an attempt, so one starts only with time to spare.
const HEADROOM = 1.5;

/** An older tick turned out to be owed, between the look at the row and the claim. */
class OutdatedPlan extends Error {}

/** Puts each owed tick through the guard in turn. The current one comes last, since it would supersede the others. */
export async function runOwedTicks<T>(
  invocation: Invocation,
  job: Job<T>,
  { limit, maxAge }: { limit: number; maxAge: number },
): Promise<Outcome<T>> {
  const { namespace = DEFAULT_NAMESPACE, name, key, tick: current, remainingMs, context = [], stopping } = invocation;
  if (invocation.onStoreError === "run") {
    throw new ConfigError('missedTicks cannot go with onStoreError: "run", whose ticks it would run a second time.');
  }
  if (!current) return execute(invocation, job);
  const backlog = backlogOf(invocation.schedule, current);

  const { host, update } = openRow(invocation, rowKey(namespace, "job", name, key), jobFormat);
  const timing = planTiming(host, invocation);
  const endsAt = host.now() + (remainingMs ?? Infinity);
  const emitter = createEmitter(invocation.onEvent ?? [], host);
  const runId = host.randomId();
  const leg = () => ({ name, key, tick: new Date(current) });
  const emit = (details: EventDetails): void => emitter.emit({ namespace, ...leg(), runId, ...details });

  const look = () =>
    update((state, time) => ({ result: { state, time } }), timing.limit(), true).catch((error: StoreError) => {
      emit({ type: "store-error", operation: "acquire", error });
      throw error;
    });
  const warnOfDrop = (what: string): void => emit({ type: "warning", code: "catch-up-dropped", message: what });
  const warnOfCut = (from: number, why: string): void => {
    const owed = from === current ? `Tick ${toIso(from)} is` : `Ticks ${toIso(from)} to ${toIso(current)} are`;
    emit({ type: "warning", code: "catch-up-cut", message: `${owed} left for the next invocation: ${why}.` });
  };

  let runs = 0;
  let slowestMs = 0;
  let settled = 0;
  // The next plan starts from what outdated the last. A new look could read the clock as before, and go round in circles.
  let newer: { state: JobState; time: StoreTime } | undefined;

  const reasonToStop = (tick: number, waitMs: number): string | undefined => {
    if (stopping?.aborted) return "this one is being stopped";
    if (runs >= limit && tick !== current) return `this one has run its limit of ${limit}`;
    if (waitMs > MAX_HOLD_WAIT_MS) return "lockAtLeastFor or idleAtLeastFor is over a minute. Shorten it to catch up";
    if (host.now() + waitMs + slowestMs * HEADROOM >= timing.abortAt) return "this one has too little time left";
    return undefined;
  };
  // A lease that is already ours has to be used, or it would block the job.
  const vet: NonNullable<Invocation["vet"]> = (state, { token, tick = 0 }, time) => {
    if (state.lease?.token === token || nextOwed(state, time, backlog, settled) >= tick) return;
    newer = { state, time };
    throw new OutdatedPlan();
  };
  const continueLater = async (from: number, why: string): Promise<Outcome<T>> => {
    warnOfCut(from, why);
    await invocation.onContinue?.(leg(), ...context);
    return { status: "continued" };
  };

  try {
    for (;;) {
      const { state, time } = newer ?? (await look());
      newer = undefined;
      let tick = nextOwed(state, time, backlog, settled);
      if (tick < current - maxAge) {
        warnOfDrop(`The ticks from ${toIso(tick)} that are older than maxAge allows will not run.`);
        settled = current - maxAge - 1;
        tick = nextOwed(state, time, backlog, settled);
      }

      if (runs) {
        const waitMs = heldForMs(state, time);
        const why = reasonToStop(tick, waitMs);
        if (why) return await continueLater(tick, why);
        if (waitMs) {
          await sleep(host, waitMs, stopping);
          continue;
        }
      }

      const startedAt = host.now();
      let ranTick: number | undefined;
      const outcome = await execute({ ...invocation, tick, vet, remainingMs: endsAt - startedAt }, (run) => {
        ranTick = run.tick?.getTime();
        return job(run);
      }).catch((error: unknown) => {
        if (!(error instanceof OutdatedPlan)) throw error;
      });
      if (!outcome) continue;

      if (outcome.status === "ran") {
        // Otherwise it was spent on a leg of earlier work, and is still owed.
        if (ranTick === current) return outcome;
        if (outcome.lease !== "released") return await continueLater(tick, "the last run may not be recorded");
        runs++;
        slowestMs = Math.max(slowestMs, host.now() - startedAt);
      } else if (outcome.status === "continued") {
        if (ranTick !== current) warnOfCut(tick, "the job asked to continue later");
        return outcome;
      } else if (tick === current || outcome.reason === "paused") {
        return outcome;
      } else if (outcome.reason === "running" || outcome.reason === "too-soon") {
        warnOfCut(tick, outcome.reason === "running" ? "another run holds the lease" : "a hold has not passed");
        return outcome;
      } else {
        // Unless it is exhausted, another invocation has been there first.
        if (outcome.reason === "exhausted") warnOfDrop(`Tick ${toIso(tick)} has failed for good, and is passed over.`);
        settled = tick;
      }
    }
  } finally {
    await emitter.flush(timing.limit(LISTENER_TIMEOUT_MS).timeoutMs);
  }
}
