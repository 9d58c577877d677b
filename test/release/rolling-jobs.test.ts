import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { expectAllOf, facts } from "./compare.ts";
import { finish } from "./fake-timers.ts";
import { HISTORIES, handOvers, never, openHistory, START, workFor } from "./history.ts";
import { current, released } from "./versions.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const TICKS = 15;
const MINUTE = 60_000;

/** Judges the runs of one job by what they, their listeners and the operators saw. */
function openRecord({ breach }, { maxAttempts }, met) {
  const runs = [];
  const succeededOn = new Map();
  const releasedFences = new Set();
  const retries = [];

  function start(run, process) {
    const tick = run.tick?.getTime();
    const entry = { tick, fence: run.fence, process, saved: run.checkpoint?.step, end: undefined };
    const last = runs.at(-1);
    // An operator may release a run whose grant is still on its way, and that run then starts late.
    if (releasedFences.has(run.fence)) return entry;

    const isAtWork = (other) => !other.end && !other.process.isDead && !releasedFences.has(other.fence);
    if (runs.some(isAtWork)) breach("Two runs overlap");
    if (last && run.fence <= last.fence) breach("The fence did not rise");
    if (succeededOn.has(tick)) breach(`Tick ${tick} runs after its success`);

    const reopenings = retries.filter((retry) => retry.tick === tick);
    const failures = runs.filter((other) => other.tick === tick && other.end === "failed").length;
    if (tick && failures >= maxAttempts + reopenings.length) breach(`Tick ${tick} has an attempt too many`);

    if (run.checkpoint && run.checkpoint.tick !== (tick ?? null)) breach("A run got another tick's checkpoint");
    const followsOn = tick && last?.tick === tick && last.saved && reopenings.length === 0;
    if (followsOn && !(entry.saved >= last.saved)) breach(`Tick ${tick} lost its checkpoint`);

    const meet = (what, other) => met.note(what, other?.process.version, process.version);
    if (run.checkpoint) meet("a checkpoint resumed", last);
    if (last?.process.isDead && !last.end) meet("a dead run replaced", last);
    if (last?.tick === tick && last?.end === "failed") meet("a failure retried", last);
    meet("a reopened tick run", reopenings.at(-1));
    runs.push(entry);
    return entry;
  }

  const listenerFor = (process) => (event) => {
    const tick = event.tick?.getTime();
    if (event.reason === "duplicate") met.note("a duplicate skipped", succeededOn.get(tick), process.version);
    if (!tick || event.type !== "finished" || event.result !== "succeeded" || event.lease !== "released") return;
    if (succeededOn.has(tick)) breach(`Tick ${tick} succeeded twice`);
    succeededOn.set(tick, process.version);
  };

  return { start, listenerFor, releasedFences, retries, succeededOn };
}

async function work(run, entry, random) {
  const next = { tick: entry.tick ?? null, step: (run.checkpoint?.step ?? 0) + 1 };
  try {
    await workFor(random.pick([10, 10, 3000, 20_000, 70_000]), run.signal);
    if (random.chance(0.2)) {
      await run.save(next);
      entry.saved = next.step;
    }
    const ending = random.pick(["returns", "returns", "returns", "throws", "throws", "continues", "dies"]);
    if (ending === "throws") throw new Error("declined");
    if (ending === "dies") {
      entry.process.isDead = true;
      await never();
    }
    entry.end = "returned";
    return ending === "continues" ? run.continueLater(next) : undefined;
  } catch (error) {
    entry.end = "failed";
    throw error;
  }
}

async function operate(process, record, random) {
  const admin = process.code.createAdmin({ store: process.stores[0] });
  const status = await admin.status("billing");
  const change = random.pick(["pause", "resume", "resume", "release", "retry", "retry", "retry"]);
  if (change === "pause" || change === "resume") return admin[change]("billing");
  if (change === "release" && status?.lease) {
    record.releasedFences.add(status.fence);
    return admin.release("billing", { fence: status.fence, clearHold: random.chance(0.5) });
  }
  // Any tick of the history, since a retry of one that succeeded must be refused.
  const tick = random.pick(status?.runs ?? [])?.tick?.getTime();
  if (!tick) return undefined;
  record.retries.push({ tick, process });
  await admin.retry("billing", { tick });
  return tick;
}

async function play(seed, met) {
  const history = openHistory(seed, { durationMs: TICKS * MINUTE });
  const { random, plan } = history;
  const [store] = history.stores;
  const options = {
    name: "billing",
    schedule: "* * * * *",
    lockAtMostFor: random.pick(["30s", "90s"]),
    heartbeat: random.pick([false, "10s"]),
    lockAtLeastFor: random.pick([0, 0, "5s"]),
    idleAtLeastFor: random.pick([0, 0, "5s"]),
    maxAttempts: random.between(1, 3),
    maxLegs: random.pick([2, 100]),
  };
  const catchesUp = random.chance(0.35);
  const record = openRecord(history, options, met);

  function deliver(process, tick, job = (run) => work(run, record.start(run, process), random)) {
    const { createGuard, catchUp } = process.code;
    const guard = createGuard({ store: process.stores[0], holder: process.name, onEvent: record.listenerFor(process) });
    return guard.run({ ...options, tick, missedTicks: catchesUp && tick ? catchUp({ limit: 3 }) : undefined }, (run) =>
      process.isDead ? never() : job(run),
    );
  }

  for (let dueMs = 0; dueMs < TICKS * MINUTE; dueMs += MINUTE) {
    const sometime = (withinMs) => dueMs + random.between(0, withinMs);
    const copies = random.pick([0, 1, 2, 3, 4]);
    for (let copy = 0; copy < copies; copy++) {
      plan(sometime(random.pick([0, 2000, MINUTE, 3 * MINUTE])), (process) => deliver(process, START + dueMs));
    }
    if (!catchesUp && random.chance(0.1)) plan(sometime(MINUTE), (process) => deliver(process, undefined));
    if (random.chance(0.6)) {
      plan(sometime(MINUTE), async (process) => {
        const reopened = await operate(process, record, random);
        if (typeof reopened !== "number") return;
        plan(random.between(0, 20_000), (other) => deliver(other, reopened));
      });
    }
  }

  const statusIn = (code) => code.createAdmin({ store }).status("billing");
  for (let minute = 0; minute < TICKS + 8; minute++) {
    await vi.advanceTimersByTimeAsync(MINUTE);
    const [before, after] = await Promise.all([statusIn(released), statusIn(current)]);
    expect(before?.state, `seed ${seed}`).not.toBe("unknown");
    // A later version may find fault where the release saw none.
    const { health: _health, nextDue: _nextDue, ...shown } = facts(before);
    expectAllOf(shown, facts(after), `seed ${seed}`);
  }
  history.expectNoBreach();

  // Whatever the history left behind, each version gets a new tick done.
  await released.createAdmin({ store }).resume("billing");
  for (const version of ["current", "released"]) {
    const succeedsAt = async (tick) => {
      await finish(deliver(history.processOf(version), tick, () => {}));
      return record.succeededOn.has(tick);
    };
    let tries = 0;
    do {
      expect(++tries, `seed ${seed}: ${version} gets no tick done`).toBeLessThan(30);
      await vi.advanceTimersByTimeAsync(MINUTE - (Date.now() % MINUTE));
    } while (!(await succeedsAt(Date.now())));
  }
  history.expectNoBreach();
}

test("through a rolling deploy and a rollback, no tick succeeds twice, no runs overlap, and both versions read the row", async () => {
  const met = handOvers();
  for (let seed = 1; seed <= HISTORIES; seed++) await play(seed, met);
  const kinds = [
    "a duplicate skipped",
    "a failure retried",
    "a dead run replaced",
    "a checkpoint resumed",
    "a reopened tick run",
  ];
  expect(met.rarerThan(10, kinds)).toEqual([]);
}, 600_000);
