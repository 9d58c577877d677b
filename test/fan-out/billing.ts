import type { Run } from "tickguard";
import { type FanOutOptions, fanOut } from "tickguard/fan-out";
import type { FakeProcess } from "../../harness/fake-store.ts";
import { hash } from "../../src/options/hash.ts";

/** As long as UUIDs, and in order. */
export const tenantIds = (count: number): string[] =>
  Array.from({ length: count }, (_, index) =>
    hash(`${index * 7919}`)
      .toString(16)
      .padStart(36, "0"),
  ).sort();

export const pagesOf =
  <T>(ids: T[]) =>
  (after: T | undefined, count: number): T[] => {
    const from = after === undefined ? 0 : ids.indexOf(after) + 1;
    return ids.slice(from, from + count);
  };

/** A job that charges tenants at a service which honours no key, so that every repeat shows. */
export function billing(count: number, options: Partial<FanOutOptions> = {}) {
  const ids = tenantIds(count);
  const service = {
    ids,
    takesMs: (_id: string): number => 0,
    declines: (_id: string): boolean => false,
    tries: [] as string[],
    charges: [] as { id: string; tick: number | undefined; key: string }[],
    /** In order, with any repeats. */
    charged: (tick?: number) =>
      service.charges.flatMap((charge) => (tick === undefined || charge.tick === tick ? charge.id : [])).sort(),
    run: (run: Run, self: Pick<FakeProcess, "sleep">) =>
      fanOut(run, {
        next: pagesOf(ids),
        async work(id, { idempotencyKey, signal }) {
          service.tries.push(id);
          const ms = service.takesMs(id);
          const aborted = new Promise((resolve) => signal.addEventListener("abort", resolve));
          if (ms > 0) await Promise.race([ms === Infinity ? aborted : self.sleep(ms), aborted]);
          signal.throwIfAborted();
          if (service.declines(id)) throw new Error("The card was declined.");
          service.charges.push({ id, tick: run.tick?.getTime(), key: idempotencyKey });
        },
        ...options,
      }),
  };
  return service;
}

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}
