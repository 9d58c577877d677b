import { MINUTE } from "../../../../src/options/duration.ts";
import { BLUR_MS, type KeysHistory } from "../../keys/history.ts";

/** Once a wake-up has sent a key and marked it, no later one sends it for five minutes, unless somebody else writes to it. */
export function* queueIsNotFlooded({ plan, sent, landings }: KeysHistory): Iterable<string> {
  const { lagMs } = plan.index;
  for (const [place, { key, at, by, landed }] of sent.entries()) {
    const next = sent.slice(place + 1).find((each) => each.key === key);
    if (!next || next.at >= by.startedAt + 5 * MINUTE - BLUR_MS) continue;
    const writes = landings.filter((each) => each.key === key && each.at >= by.startedAt - lagMs && each.at <= next.at);
    // The mark follows the sending. A write before it, in the same millisecond, is another.
    const isMarked = writes.some((each) => landings.indexOf(each) >= landed && each.at + lagMs < next.by.startedAt);
    if (isMarked && writes.every((each) => each.by === by)) {
      yield `${next.by.process.name} sent ${key} again, ${next.at - at} ms after ${by.process.name}.`;
    }
  }
}
