// Calls the job with its `Run`, and judges how it ended.

import { leaseGone } from "../lease/keeper.ts";
import { parseDuration } from "../options/duration.ts";
import { ConfigError, invalid } from "../options/errors.ts";
import { parseOptions } from "../options/parse-options.ts";
import { toDate, toIso } from "../options/tick.ts";
import { DEFAULT_NAMESPACE } from "../store/options.ts";
import type { Turn } from "./call.ts";
import { parseCheckpoint } from "./checkpoint.ts";
import type { Grant } from "./claim.ts";
import { misreported, workIsLeft } from "./commit.ts";
import { errorTextOf, skipReasonOf } from "./error-text.ts";
import { presentTimetable } from "./facts.ts";
import { markedKind } from "./failure-kind.ts";
import type { JobEnd } from "./holding.ts";
import { hold, holdNothing } from "./holding.ts";
import type { Invocation } from "./invocation.ts";
import { jobSignal } from "./job-signal.ts";
import type { Continued, Performed, SkippedByJob } from "./outcome.ts";
import { lastSuccessBefore } from "./past.ts";
import type { Job, Run } from "./run.ts";
import { runId } from "./run-id.ts";
import type { RunSite, Sited } from "./run-site.ts";
import { RUN_SITE } from "./run-site.ts";
import type { Checkpoint } from "./state.ts";
import { startSteps } from "./steps.ts";

function parseWait(options: unknown): number | undefined {
  if (options !== undefined && typeof options !== "object") {
    throw invalid("The options of continueLater", options, 'an object such as { after: "1m" }');
  }
  return parseOptions({ after: parseDuration }, options).after;
}

// The undici package has a class of its own, and its answer must not pass for a value.
export const isResponse = (value: unknown): value is Response =>
  Object.prototype.toString.call(value) === "[object Response]" || value instanceof Response;

/** `run: () => fetch(url)` is how many jobs are written, and `fetch` does not throw for a status. */
export function throwIfNotOk(value: unknown): void {
  if (typeof value !== "object" || !isResponse(value) || value.ok) return;
  throw new Error(`The job returned a Response with status ${value.status}.`);
}

/** What the row keeps of an error that the job threw, perhaps in place of one of ours that it `caught`. */
function judge({ describeError, env, stopper }: Invocation, error: unknown, caught?: unknown): JobEnd {
  const failure = markedKind(error) ?? markedKind(caught) ?? (stopper?.hasCutRuns() ? "stopped" : undefined);
  return { result: "failed", failure, error: errorTextOf(error, describeError, env) };
}

function siteOf(turn: Turn, grant: Grant | undefined, ofRun: Pick<RunSite, "abort" | "drainSteps">): RunSite {
  const { invocation, row, timing, policy, emit } = turn;
  const { store, namespace = DEFAULT_NAMESPACE } = invocation;
  return {
    store,
    namespace,
    latestAt: row.latestAt,
    limit: timing.urgentLimit,
    undone: {},
    role: grant?.before.role ?? "in-order",
    timetable: () => grant && presentTimetable(grant.leased, policy.readSchedule),
    errorText: (error) => errorTextOf(error, invocation.describeError, invocation.env),
    emit,
    ...ofRun,
  };
}

/** Runs the job and records how it ended. With no grant it runs unguarded. Rejects with the job's own error. */
export async function perform<T>(
  turn: Turn,
  tick: number | undefined,
  grant: Grant | undefined,
  job: Job<T>,
): Promise<Performed<T>> {
  const { invocation, row, claimant, policy, subject, emit } = turn;
  const { name, key } = invocation;
  const holding = grant ? hold(turn, grant) : holdNothing(turn);
  const signal = jobSignal(holding.signal, invocation.stopper);
  const fence = grant?.leased.fence ?? 0;
  const attempt = grant?.leased.lease.attempt ?? 1;
  const checkpoint = grant?.before.checkpoint;
  emit({ type: "started", attempt, fence, holder: claimant.holder });

  const startedAt = row.host.now();
  const report = async (how: JobEnd, error?: unknown) => {
    signal.end();
    const durationMs = Math.round(row.host.now() - startedAt);
    const { lease, result } = await holding.end(how);
    const fault = misreported(how.result, result, subject);
    const said = result === "skipped" && { message: how.reason };
    emit({ type: "finished", result, attempt, fence, durationMs, lease, error: fault ?? error, ...said });
    if (fault) throw fault;
    return lease;
  };

  // Set by the call and not by the return value, so that a forgotten `return` does not record a success.
  let nextLeg: { checkpoint: Checkpoint; afterMs: number | undefined } | undefined;
  let skipped: SkippedByJob | undefined;
  const site: RunSite = siteOf(turn, grant, { abort: signal.abort, drainSteps: () => steps.drain() });
  const { undone } = site;
  const work = tick === undefined ? encodeURIComponent(claimant.request ?? claimant.token) : toIso(tick);
  const idempotencyKey = `${turn.rowKey}@${work}`;
  /** Throws if what a job or a step returned is no sign that its work is done. */
  function checkReturn(value: unknown): void {
    const heeded = signal.heeded();
    if (heeded) throw heeded.reason;
    throwIfNotOk(value);
  }
  const steps = startSteps({
    checkpoint: checkpoint?.value,
    idempotencyKey,
    isTickless: tick === undefined,
    save: holding.save,
    async attempt(step) {
      signal.get().throwIfAborted();
      const result = await step();
      checkReturn(result);
      return result;
    },
    fail(error) {
      undone.error = error;
    },
  });
  const run: Run & Sited = {
    name,
    key,
    tick: toDate(tick),
    data: grant?.leased.data,
    idempotencyKey,
    get id() {
      return runId(name, tick, idempotencyKey);
    },
    get signal() {
      return signal.get();
    },
    attempt,
    fence,
    deadline: holding.deadline,
    lastSucceededTick: toDate(grant && lastSuccessBefore(grant.leased, tick ?? Infinity, policy.readSchedule)),
    checkpoint: checkpoint?.value,
    assertHeld: holding.assertHeld,
    async save(value, transaction) {
      steps.claimCheckpoint();
      return holding.save(value, transaction);
    },
    step: steps.step,
    skip(reason) {
      // The step would be saved as done and the skip would not, so a retry could record a success.
      if (steps.areRunning()) {
        throw new ConfigError("run.skip cannot be called during a step. Return the step's finding, and skip after it.");
      }
      skipped = {
        status: "skipped",
        reason: "by-job",
        message: skipReasonOf(reason, invocation.env),
        unfinished: false,
      };
      return { ...skipped };
    },
    commit: (transaction) =>
      undone.error || nextLeg || steps.areRunning() ? Promise.reject(workIsLeft(subject)) : holding.commit(transaction),
    continueLater(value, options) {
      steps.claimCheckpoint();
      const legs = (checkpoint?.legs ?? 0) + 1;
      nextLeg = { checkpoint: { value: parseCheckpoint(value), legs }, afterMs: parseWait(options) };
      return { status: "continued", tick: toDate(tick) };
    },
    [RUN_SITE]: () => site,
  };

  let value: T;
  try {
    value = await job(run);
    if (steps.areRunning()) await steps.drain();
    if (!nextLeg && undone.error) throw undone.error;
    // Once the job has called `run.commit`, its transaction alone decides.
    if (!nextLeg && !holding.hasTriedCommit()) checkReturn(value);
  } catch (error) {
    if (steps.areRunning()) await steps.drain().catch(() => {});
    // Only a job that returned moves its checkpoint: work that it left running may have failed.
    await report(judge(invocation, error, undone.error), error);
    throw error;
  }

  if (skipped && !nextLeg) {
    await report({ result: "skipped", reason: skipped.message });
    return skipped;
  }
  if (!nextLeg) {
    const lease = await report({ result: "succeeded" });
    return { status: "ran", tick: toDate(tick), value: value as Exclude<T, Continued | SkippedByJob>, lease };
  }
  if (nextLeg.checkpoint.legs >= policy.maxLegs) {
    const error = new ConfigError(
      `${subject} has used its maxLegs of ${policy.maxLegs}. Raise it, or do more in one run.`,
    );
    await report({ ...judge(invocation, error), checkpoint: nextLeg.checkpoint }, error);
    throw error;
  }
  const lease = await report({ result: "continued", ...nextLeg });
  // Its checkpoint may not be saved, so this must not pass for a leg that went well.
  if (lease !== "released") throw leaseGone(subject);
  return { status: "continued", tick: toDate(tick) };
}
