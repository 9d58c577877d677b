import type { LockStatus } from "../../admin/locks.ts";
import { ConfigError } from "../../options/errors.ts";
import type { Command } from "../command.ts";
import { commandText, fromNow, table, whenText } from "../text.ts";
import { changing } from "./change.ts";

function lockTable(locks: LockStatus[]): string[] {
  // A lock's status does not carry the store's time.
  const now = new Date();
  const rows = locks.flatMap(({ name, holders, waiters, explanation }) => [
    ...holders.map(({ holder, mode, fence, startedAt, expiresAt }) => [
      name,
      "held",
      mode,
      holder,
      String(fence),
      whenText(startedAt, now),
      fromNow(expiresAt, now),
    ]),
    ...waiters.map(({ holder, mode, startedAt }) => [
      name,
      "waiting",
      mode,
      holder,
      "-",
      whenText(startedAt, now),
      "-",
    ]),
    ...(explanation ? [[name, "unknown", "-", "-", "-", "-", explanation]] : []),
  ]);
  return rows.length ? table([["LOCK", "STATE", "MODE", "WHO", "FENCE", "SINCE", "LEASE ENDS"], ...rows]) : [];
}

export const locks: Command = {
  summary: "Show who holds and who waits for every lock in use, or for one.",
  name: "optional",
  flags: [],
  details: ["A waiter is shown only if it has a place in the lock's queue."],
  examples: ["tickguard locks order:8841", "tickguard locks --json"],
  async run({ name, target: { admin, where } }) {
    const found = name ? [await admin.lockStatus(name)] : [];
    if (!name) for await (const lock of admin.listLocks()) found.push(lock);
    found.sort((left, right) => (left.name < right.name ? -1 : 1));
    const lines = lockTable(found);
    const none = name ? `Nobody holds the lock "${name}" in ${where}.` : `No lock is in use in ${where}.`;
    return { json: { locks: found }, lines: lines.length ? lines : [none] };
  },
};

export const releaseLock: Command = {
  summary: "Take a lock from one of its holders.",
  name: "needed",
  flags: ["fence"],
  details: ["It does not stop that holder's code. Without --fence it changes nothing, and shows the command to use."],
  examples: ["tickguard release-lock order:8841 --fence 1767225600000000"],
  async run({ name, flags: { fence }, target: { admin, where } }) {
    const { holders } = await admin.lockStatus(name);
    if (!fence) {
      const [oldest] = holders;
      const found = oldest
        ? `To take it from ${oldest.holder}: ${commandText("release-lock", { name }, `--fence ${oldest.fence}`)}`
        : `Nobody holds "${name}".`;
      throw new ConfigError(`release-lock needs --fence, so that it never frees a newer holder. ${found}`);
    }
    const lock = await changing(admin.releaseLock(name, { fence }));
    const holder = holders.find((each) => each.fence === fence)?.holder;
    const said = holder
      ? `Took the lock "${name}" in ${where} from ${holder}, whose code was not stopped.`
      : `Nobody held the lock "${name}" in ${where}.`;
    return { json: lock, lines: [said, ...lockTable([lock])] };
  },
};
