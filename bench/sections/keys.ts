import { race } from "../race.ts";
import { table } from "../report.ts";

const KEYS = 10_000;
// Most of a queue's time for timers is the wait for its next poll, which is a matter of luck.
const TIMER_ROUNDS = 5;
const SPEED = "Speed ÷ fastest peer";

export async function keys(): Promise<string> {
  const schedules = await race({ kind: "keys", jobs: KEYS, areTimers: false }, ({ beside, sample }) => [
    ...beside("fromDueMs"),
    sample.cpuMs,
    sample.heapMb,
    sample.trips,
  ]);
  const timers = await race(
    { kind: "keys", jobs: KEYS, areTimers: true, distancesMs: [0], rounds: TIMER_ROUNDS },
    ({ beside }) => [...beside("setMs"), ...beside("fromDueMs")],
  );
  return [
    "Schedules that are due together:",
    table(["Store", "Scheduler", "From due, ms", SPEED, "CPU, ms", "Heap, MB", "Round trips"], schedules),
    "Timers, which are set with a call each, all at once:",
    table(["Store", "Scheduler", "Setting them, ms", SPEED, "From due, ms", SPEED], timers),
  ].join("\n\n");
}
