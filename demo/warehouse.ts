import { createServer, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { listen } from "../harness/loopback.ts";
import type { Instance, Report } from "./job.ts";

export const OPENING_STOCK = 100;
export const UNITS_A_RUN = 10;

export type Happening =
  Report | { type: "killed" | "repeated"; instance: Instance } | { type: "down" | "up"; instance?: undefined };

export type Entry = Happening & { atMs: number; stock: number; charges: number };

export interface Warehouse {
  url: string;
  stock(): number;
  entries(): Entry[];
  record(happening: Happening): void;
  /** Keeps the next run that starts waiting. Resolves when it has started, with the function that lets it go on. */
  stallNextRun(): Promise<() => void>;
  /** Once it has taken this many charges, it keeps the rest of that attempt's waiting. Resolves at the first of those. */
  hangAfterCharges(count: number): Promise<void>;
  /** It goes down once it has taken this many charges. */
  goDownAfterCharges(count: number): void;
  /** While it is down it refuses deductions and charges, but still keeps the log. */
  setDown(isDown: boolean): void;
  reset(): void;
  stop(): Promise<void>;
}

/** The service that the jobs write to. The timeline is its log. */
export async function startWarehouse(): Promise<Warehouse> {
  let stock = OPENING_STOCK;
  let entries: Entry[] = [];
  let isDown = false;
  let onStalled: ((resume: () => void) => void) | undefined;
  let hang: { after: number; onHung(): void } | undefined;
  let downAfter: number | undefined;
  // As a payment service does, it takes one charge for each idempotency key.
  const keys = new Set<string>();

  function record(happening: Happening): void {
    if (happening.type === "deducted") stock -= UNITS_A_RUN;
    entries.push({ ...happening, atMs: performance.now(), stock, charges: keys.size });
  }

  function setDown(value: boolean): void {
    isDown = value;
    record({ type: isDown ? "down" : "up" });
  }

  function charge(report: Extract<Report, { type: "charged" }>, response: ServerResponse): void {
    if (hang && keys.size >= hang.after) {
      hang.onHung();
      return;
    }
    const isRepeat = keys.has(report.idempotencyKey);
    keys.add(report.idempotencyKey);
    record(isRepeat ? { type: "repeated", instance: report.instance } : report);
    response.end();
    if (keys.size === downAfter) setDown(true);
  }

  const server = createServer(async (request, response) => {
    const report = (await json(request).catch(() => undefined)) as Report | undefined;
    if (!report) return response.writeHead(400).end();
    if (isDown && (report.type === "deducted" || report.type === "charged")) return response.writeHead(503).end();
    if (report.type === "charged") return charge(report, response);
    // The run that it kept waiting is dead by now.
    if (report.type === "started" && report.attempt > 1) hang = undefined;
    record(report);
    if (report.type !== "started" || !onStalled) return response.end();
    onStalled(() => response.end());
    onStalled = undefined;
  });
  const { url, stop } = await listen(server);

  return {
    url,
    stock: () => stock,
    entries: () => entries,
    record,
    stallNextRun: () =>
      new Promise((resolve) => {
        onStalled = resolve;
      }),
    hangAfterCharges: (after) =>
      new Promise((onHung) => {
        hang = { after, onHung };
      }),
    goDownAfterCharges(count) {
      downAfter = count;
    },
    setDown,
    reset() {
      stock = OPENING_STOCK;
      entries = [];
      keys.clear();
      isDown = false;
      hang = undefined;
      downAfter = undefined;
    },
    stop,
  };
}
