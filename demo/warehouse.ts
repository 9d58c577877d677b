import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { listen } from "../harness/loopback.ts";
import type { Instance, Report } from "./job.ts";

export const OPENING_STOCK = 100;
export const UNITS_A_RUN = 10;

export type Happening = Report | { type: "killed"; instance: Instance };

export type Entry = Happening & { atMs: number; stock: number };

export interface Warehouse {
  url: string;
  stock(): number;
  entries(): Entry[];
  record(happening: Happening): void;
  /** Keeps the next run that starts waiting. Resolves when it has started, with the function that lets it go on. */
  stallNextRun(): Promise<() => void>;
  reset(): void;
  stop(): Promise<void>;
}

/** The service that the job writes to. The timeline is its log. */
export async function startWarehouse(): Promise<Warehouse> {
  let stock = OPENING_STOCK;
  let entries: Entry[] = [];
  let onStalled: ((resume: () => void) => void) | undefined;

  function record(happening: Happening): void {
    if (happening.type === "deducted") stock -= UNITS_A_RUN;
    entries.push({ ...happening, atMs: performance.now(), stock });
  }

  const server = createServer(async (request, response) => {
    const report = (await json(request).catch(() => undefined)) as Report | undefined;
    if (!report) return response.writeHead(400).end();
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
    reset() {
      stock = OPENING_STOCK;
      entries = [];
    },
    stop,
  };
}
