// One process of contenders. It decides nothing and counts nothing: its parent does both.

import type { Address } from "./backend.ts";
import { type Report, type Subject, titleOf } from "./subject.ts";

export interface Setup {
  /** The URL of a module that exports `subjects`. */
  list: string;
  title: string;
  address: Address;
  contenders: number;
  leaseMs: number;
}

export type Order = { id: number } & ({ type: "deliver"; seat: number; tick: number } | { type: "finish" | "ping" });
export type Notice = { id: number } & (
  | { type: "ready" | "started" | "pong" }
  | { type: "report"; report: Report | "threw" }
);

const { list, title, address, contenders, leaseMs }: Setup = JSON.parse(process.argv[2] ?? "");
const tell = (notice: Notice): unknown => process.send?.(notice);
process.on("disconnect", () => process.exit());

const { subjects }: { subjects: Subject[] } = await import(list);
const subject = subjects.find((each) => titleOf(each) === title);
if (!subject) throw new Error(`${list} does not list "${title}".`);
const seats = await Promise.all(
  Array.from({ length: contenders }, () => subject.connect(address, { name: "job", leaseMs })),
);

const finishers = new Map<number, () => void>();
process.on("message", async (order: Order) => {
  const { id } = order;
  if (order.type === "ping") tell({ id, type: "pong" });
  if (order.type === "finish") finishers.get(id)?.();
  if (order.type !== "deliver") return;
  const job = (): Promise<void> =>
    new Promise((finish) => {
      finishers.set(id, finish);
      tell({ id, type: "started" });
    });
  const report = await seats[order.seat]?.deliver(order.tick, job).catch(() => undefined);
  finishers.delete(id);
  tell({ id, type: "report", report: report ?? "threw" });
});
tell({ id: 0, type: "ready" });
