// Joins the messages that are ready together into as few calls as the queue allows.

import { writeLog } from "../../engine/log.ts";
import { SECOND } from "../../options/duration.ts";
import { scrub } from "../../options/errors.ts";
import { inTime, sleep } from "../../store/sleep.ts";
import { createRoom } from "../room.ts";
import type { Sending } from "./contract.ts";

export interface Outgoing {
  body: string;
  delaySeconds: number;
}

/** All that differs from one platform's queue to another's. */
export interface Transport {
  /** How many messages one call takes. */
  batchSize: number;
  maxPerSecond: number;
  /** Gives the errors of those that it refused one by one, by their place. Rejects if it refused them all. */
  send(messages: Outgoing[], signal: AbortSignal): Promise<Map<number, unknown> | undefined>;
  isThrottling(error: unknown): boolean;
}

export interface Outbox {
  /** `dueAt` is on the host's clock. Gives whether the queue took it, and never rejects. */
  post(body: string, dueAt: number): Promise<boolean>;
  isClosed(): boolean;
}

interface Letter {
  body: string;
  dueAt: number;
  isSent: boolean;
}

class QueueError extends Error {
  override readonly name = "QueueError";
  readonly code = "TICKGUARD_QUEUE";

  constructor(thrown: unknown) {
    const cause = scrub(thrown);
    super(`The queue did not take a message (${cause}). The work stays due for the next wake-up.`, { cause });
  }
}

const SEND_TIMEOUT_MS = 10 * SECOND;
// Half of the sockets that an AWS client has.
const MAX_CALLS_AT_ONCE = 25;

export function openOutbox(transport: Transport, { host, log, onFault }: Sending): Outbox {
  const { batchSize, maxPerSecond } = transport;
  const calls = createRoom((open) => open < MAX_CALLS_AT_ONCE);
  let waiting: Letter[] = [];
  let nextRound: Promise<void> | undefined;
  let lastRound: Promise<void> | undefined;
  let notBefore = -Infinity;
  let closedBy: "throttling" | "fault" | undefined;

  function close(error: unknown): void {
    if (closedBy === "fault") return;
    if (!transport.isThrottling(error)) {
      closedBy = "fault";
      onFault(new QueueError(error));
    } else if (!closedBy) {
      closedBy = "throttling";
      writeLog("warn", { status: "queue-throttled", name: "scheduler", note: "The next wake-up sends the rest." }, log);
    }
  }

  function sendLetters(letters: Letter[]): ReturnType<Transport["send"]> {
    const now = host.now();
    // A queue counts in seconds. Rounded up, a message does not come before its tick.
    const messages = letters.map(({ body, dueAt }) => ({
      body,
      delaySeconds: Math.max(0, Math.ceil((dueAt - now) / SECOND)),
    }));
    const late = (): Error => new Error("It did not answer within 10 s");
    return inTime(host, SEND_TIMEOUT_MS, (signal) => transport.send(messages, signal), late);
  }

  async function sendBatch(letters: Letter[]): Promise<void> {
    await calls.wait("job");
    try {
      if (closedBy) return;
      const refused = await sendLetters(letters);
      for (const [place, letter] of letters.entries()) letter.isSent = !refused?.has(place);
      refused?.forEach(close);
    } catch (error) {
      close(error);
    } finally {
      calls.free();
    }
  }

  /** Its letters are answered all at once, so that their stamps travel together too. */
  async function sendRound(before: Promise<void> | undefined): Promise<void> {
    await before;
    if (!closedBy && notBefore > host.now()) await sleep(host, notBefore - host.now());
    await (host.endOfTurn?.() ?? sleep(host, 0));
    const letters = waiting;
    waiting = [];
    nextRound = undefined;
    notBefore = host.now() + Math.floor((letters.length / maxPerSecond) * SECOND);
    const batches = Array.from({ length: Math.ceil(letters.length / batchSize) }, (_, at) =>
      letters.slice(at * batchSize, (at + 1) * batchSize),
    );
    await Promise.all(batches.map(sendBatch));
  }

  return {
    async post(body, dueAt) {
      const letter = { body, dueAt, isSent: false };
      waiting.push(letter);
      nextRound ??= sendRound(lastRound);
      lastRound = nextRound;
      await nextRound;
      return letter.isSent;
    },
    isClosed: () => closedBy !== undefined,
  };
}
