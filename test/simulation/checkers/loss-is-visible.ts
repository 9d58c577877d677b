import type { CatchUpHistory } from "../catch-up/play.ts";
import { isRecorded, runsByTick, tickName } from "../jobs/history.ts";
import { isLost } from "../jobs/status.ts";

/** A tick that was owed and did not succeed is named in the job's status, whose health is not `ok`. No other tick is. */
export function* lossIsVisible(history: CatchUpHistory): Iterable<string> {
  const { owed, status } = history;
  const byTick = runsByTick(history);
  const [first, last] = [Math.min(...byTick.keys()), Math.max(...byTick.keys())];
  for (const tick of owed.filter((each) => first <= each && each < last)) {
    const returned = byTick.get(tick)?.filter(({ ending }) => ending === "returned") ?? [];
    const isNamed = isLost(status, tick);
    if (isNamed && returned.some(isRecorded)) yield `The status calls ${tickName(tick)} lost, though it succeeded.`;
    // Where a job returned and its caller got no answer, the success may be on record or not.
    if (returned.length > 0) continue;
    if (status?.health === "ok") yield `${tickName(tick)} did not succeed, yet health is ok.`;
    else if (!isNamed) yield `${tickName(tick)} did not succeed, and the status does not name it.`;
  }
}
