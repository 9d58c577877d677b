import { StoreError } from "../../../../src/index.ts";
import { type LockCall, type LockHistory, troubledLinks } from "../../locks/history.ts";

/** A `StoreError` needs faults on the links to a majority of the stores. */
export function* contentionIsNoOutage({ calls, plan }: LockHistory): Iterable<string> {
  for (const { name, client, settled } of calls) {
    if (settled?.result instanceof StoreError && troubledLinks(client, settled.at) < plan.stores / 2)
      yield `${name} was told of an outage that never was: ${settled.result.message}`;
  }
}

/** Whether the call may have had a lease or a place at that time. With no fault, it has left none once it returns. */
const mayLinger = ({ client, settled }: LockCall, at: number): boolean =>
  !settled || settled.at >= at || troubledLinks(client, settled.at) > 0;

/** Refusing everybody would keep most promises, so a busy lock needs a whole wait, an answer and enough rivals. */
export function* busyIsTrue({ calls, plan }: LockHistory): Iterable<string> {
  for (const call of calls) {
    const { name, names, calledAt, waitFor, client, settled } = call;
    if (settled?.kind !== "busy") continue;
    if (settled.at < calledAt + waitFor) yield `${name} gave up after ${settled.at - calledAt} of ${waitFor} ms.`;
    if (client.links.filter(({ replies }) => replies.length > 0).length < plan.stores / 2)
      yield `${name} took an outage for a busy lock.`;
    if (troubledLinks(client, settled.at) > plan.stores / 2) continue;
    const rivals = calls.filter(
      (other) =>
        other !== call &&
        other.calledAt <= settled.at &&
        other.names.some((each) => names.includes(each)) &&
        (other.mode === "write" || call.mode === "write") &&
        mayLinger(other, calledAt),
    );
    if (rivals.length < plan.permits) yield `${name} found the lock busy, with ${rivals.length} rivals.`;
  }
}
