import { isRecorded } from "../jobs/history.ts";
import type { ReplicaHistory } from "../replicas/replica.ts";

/** `stop()` resolves, once every run has ended, and leaves no timer or request behind. */
export function* stopIsClean({ replicas, runs }: ReplicaHistory): Iterable<string> {
  for (const { process, traffic, stopped } of replicas) {
    if (!stopped) {
      if (!process.diedAt) yield `${process.name} never stopped.`;
      continue;
    }
    if (stopped.timers) yield `${process.name} stopped with ${stopped.timers} timers pending.`;
    if (traffic.lastSentAt > stopped.at) yield `${process.name} called the store after it had stopped.`;
    if (runs.some(({ call, endedAt = Infinity }) => call.process === process && endedAt > stopped.at))
      yield `${process.name} stopped before its run had ended.`;
  }
}

/** A replica that starts after the faults have healed runs its first tick, unless one with a fast clock has run it early. */
export function* scheduleGoesOn({ calls, replicas }: ReplicaHistory): Iterable<string> {
  const { run, skip } = calls.find(({ isHealed }) => isHealed) ?? {};
  const mayHaveRunEarly = replicas.some(({ process, traffic }) => process.hadWrongClock && traffic.writes.length);
  const isSettled = mayHaveRunEarly && (skip?.reason === "duplicate" || skip?.reason === "exhausted");
  if (!(run && isRecorded(run)) && !isSettled)
    yield `Nothing ran after the faults had healed: ${skip?.message ?? "no turn was taken."}`;
}
