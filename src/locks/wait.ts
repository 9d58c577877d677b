import { retryLateGrant } from "../lease/grant.ts";
import type { Host } from "../lease/host.ts";
import type { StoreError } from "../options/errors.ts";
import { type Busy, explainBusy, permitsDiffer } from "./busy.ts";
import type { LockEnd } from "./events.ts";
import { joinLine, type Turns } from "./line.ts";
import { isShared, type LockRequest } from "./request.ts";
import type { Answer, Refusal } from "./rules.ts";
import type { LockLease } from "./state.ts";

const MIN_PAUSE_MS = 5;
const MAX_PAUSE_MS = 500;
const PAUSE_PER_PLACE_MS = 2;
// A split vote has no winner, so it is worth a few more tries even when the time to wait is up.
const MAX_SPLIT_VOTES = 4;

/** Between a half and 1, from the host's ids so that a simulation can replay it. */
function jitter(host: Host): number {
  let hash = 0;
  for (const char of host.randomId()) hash = Math.imul(hash ^ char.charCodeAt(0), 0x9e3779b1);
  return 0.5 + (hash >>> 0) / 2 ** 33;
}

/** Grows with the time that nothing has moved. The front of a queue looks most often, since all wait for it. */
const pauseMs = (host: Host, stalledMs: number, ahead: number): number =>
  Math.ceil(Math.min(MAX_PAUSE_MS, Math.max(MIN_PAUSE_MS + ahead * PAUSE_PER_PLACE_MS, stalledMs / 4)) * jitter(host));

const lineOf = ({ host, settings, id, claim }: LockRequest): Turns =>
  joinLine(host, settings.stores[0], id, claim.token);

/** One look at the lock, or what another caller in this process has just seen. */
async function ask({ seat, claim, timing, settings: { signal } }: LockRequest, line: Turns, waits: boolean) {
  const { timeoutMs } = timing.limit();
  let overheard: Answer | undefined;
  const silentMs = await line.awaitTurn(timeoutMs, signal, () => {
    overheard = line.overhear(claim, waits);
    return overheard;
  });
  try {
    signal?.throwIfAborted();
    const { answer, sighting } = overheard
      ? { answer: overheard }
      : await seat.take(waits, { timeoutMs, silentMs, signal }, line.companions());
    line.pass(!overheard, sighting);
    return answer;
  } catch (error) {
    line.pass();
    throw error;
  }
}

const leaseIn = (answer: Answer): LockLease | undefined => ("lease" in answer ? answer.lease : undefined);

async function poll(request: LockRequest, line: Turns, until: number): Promise<Answer> {
  const { host, seat, claim, settings } = request;
  let movedAt = host.now();
  let last: Refusal | undefined;
  let splitVotes = 0;
  const askOnce = async (): Promise<Answer> => {
    const answer = await ask(request, line, host.now() < until);
    settings.signal?.throwIfAborted();
    return answer;
  };
  for (;;) {
    const answer = await retryLateGrant({ latestAt: seat.latestAt, marginMs: claim.marginMs }, askOnce, leaseIn);
    if ("lease" in answer) return answer;
    if (answer.reason === "permits-differ" || answer.reason === "queue-full") return answer;

    const leftMs = until - host.now();
    const isSplit = answer.reason === "contended" && settings.stores.length > 1;
    if (leftMs <= 0 && !(isSplit && ++splitVotes <= MAX_SPLIT_VOTES)) return answer;
    if (answer.placed && answer.ahead !== last?.ahead) movedAt = host.now();
    last = answer;
    // Callers that split a vote must come back further apart than a vote takes.
    const ms = pauseMs(host, (host.now() - movedAt) * (isSplit ? 4 : 1), answer.placed ? answer.ahead : 0);
    await line.sleep(leftMs > 0 ? Math.min(ms, leftMs) : ms, answer.placed, settings.signal);
  }
}

/** Gives up the lease or the place. Never throws, so that the caller's own value or error goes on. */
export async function leave(request: LockRequest, { alone = false, share = 1 } = {}): Promise<LockEnd> {
  const { seat, timing, emit } = request;
  const timeoutMs = timing.limit().timeoutMs * share;
  const line = lineOf(request);
  let end: LockEnd = "unconfirmed";
  try {
    // A sole holder does not queue behind those who wait for it.
    const silentMs = alone ? 0 : await line.awaitTurn(timeoutMs);
    end = await seat.leave({ timeoutMs, silentMs, urgent: true });
  } catch (error) {
    emit({ type: "lock-store-error", operation: "release", error: error as StoreError });
  }
  line.pass(end !== "unconfirmed");
  line.wakeNext();
  line.quit();
  return end;
}

/** Waits for the lock up to `until` on the host's clock. Unless it gives a lease, it leaves nothing in the row. */
export async function waitForLease(request: LockRequest, since: number, until: number): Promise<LockLease | Busy> {
  const { name, host, seat, claim, settings, emit } = request;
  const waitedMs = (): number => Math.round(host.now() - since);
  const line = lineOf(request);
  let answer: Answer;
  try {
    answer = await poll(request, line, until);
    if ("lease" in answer && isShared(claim)) line.wakeNext();
  } catch (error) {
    const aborted = settings.signal?.aborted;
    if (aborted) emit({ type: "lock-busy", reason: "aborted", waitedMs: waitedMs() });
    else emit({ type: "lock-store-error", operation: "acquire", error: error as StoreError });
    // A store that has just failed gets less time.
    if (seat.isTaken()) await leave(request, { share: aborted ? 1 : 1 / 4 });
    throw aborted ? settings.signal?.reason : error;
  } finally {
    line.quit();
  }
  if ("lease" in answer) return answer.lease;

  if (seat.isTaken()) await leave(request);
  if (answer.reason === "permits-differ") throw permitsDiffer(name, claim.permits, answer.permits);
  const busy = explainBusy(name, answer.reason, answer, waitedMs());
  emit({ type: "lock-busy", reason: busy.reason, waitedMs: busy.waitedMs });
  return busy;
}
