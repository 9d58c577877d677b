// A queue that loses, doubles and delays its messages, until the faults heal.

import { MINUTE, SECOND } from "../../../src/options/duration.ts";
import type { Queue } from "../../../src/scheduler/index.ts";
import type { Delivered } from "../../../src/scheduler/queue/consume.ts";
import { queueOf } from "../../../src/scheduler/queue/sender.ts";
import type { Process } from "../world/process.ts";
import type { World } from "../world/world.ts";
import type { KeysHistory, Waker } from "./history.ts";

export const QUEUE_FAULTS = [
  "lost message",
  "doubled message",
  "late message",
  "early message",
  "refused send",
  "throttled send",
  "send whose reply is lost",
];

export interface FaultyQueue {
  /** As one process sees it. */
  from(process: Process, waker: Waker): Queue;
}

const REDELIVERY_MS = 30 * SECOND;
const MAX_DELIVERIES = 3;
const THROTTLED = new Error("Too many requests.");

/** `startConsumer` gives each batch a process of its own. */
export function createQueue(
  world: World,
  { sent, landings }: Pick<KeysHistory, "sent" | "landings">,
  startConsumer: (batch: Delivered[]) => void,
): FaultyQueue {
  const { clock, random } = world;
  const odds = random.pick([0, 0.1, 0.3]);
  const gatherMs = random.pick([0, 0, SECOND]);
  let ready: Delivered[] = [];

  function goesWrong(fault: string): boolean {
    if (world.healed || !random.chance(odds)) return false;
    world.fault("queue", fault);
    return true;
  }

  /** One that its consumer is not done with in time comes again, as after a crash. */
  function deliver(body: string, deliveries = 1): void {
    const again = (): void => deliver(body, deliveries + 1);
    const done = deliveries < MAX_DELIVERIES ? clock.after(REDELIVERY_MS, again) : () => {};
    ready.push({ id: world.nextId(), body, done, giveBack: () => void world.reached.add("message given back") });
    if (ready.length > 1) return;
    clock.after(gatherMs, () => {
      const batch = ready;
      ready = [];
      if (batch.length > 1) world.reached.add("batch of messages");
      startConsumer(batch);
    });
  }

  function carry(body: string, delayMs: number): void {
    if (goesWrong("lost message")) return;
    for (let copies = goesWrong("doubled message") ? 2 : 1; copies > 0; copies--) {
      const lateMs = goesWrong("late message") ? random.between(0, random.pick([20 * SECOND, 7 * MINUTE])) : 0;
      const earlyMs = goesWrong("early message") ? random.between(0, random.pick([2 * SECOND, MINUTE])) : 0;
      clock.after(delayMs + lateMs - earlyMs + random.between(0, 30), () => deliver(body));
    }
  }

  return {
    from: (process, waker) =>
      queueOf({
        batchSize: 3,
        maxPerSecond: Infinity,
        isThrottling: (error) => error === THROTTLED,
        async send(messages) {
          await process.sleep(random.between(0, 20));
          if (goesWrong("refused send")) throw new Error("The queue is down.");
          if (goesWrong("throttled send")) throw THROTTLED;
          for (const { body, delaySeconds } of messages) {
            world.trace?.(process.name, `sends ${body}, to come in ${delaySeconds} s`);
            sent.push({ key: JSON.parse(body).key, at: clock.now(), by: waker, landed: landings.length });
            carry(body, delaySeconds * SECOND);
          }
          await (goesWrong("send whose reply is lost") ? new Promise(() => {}) : process.sleep(random.between(0, 40)));
          return undefined;
        },
      }),
  };
}
