import { cannotCommit, notATransaction } from "../../lease/transactions.ts";

/** The driver would take a session with no transaction too, and write at once. */
export function checkSession(session: unknown): void {
  const { inTransaction } = Object(session);
  if (typeof inTransaction === "function" && inTransaction.call(session) === true) return;
  throw notATransaction("a session that is in a transaction, such as the one that withTransaction gives");
}

/** Other errors stay the driver's own, since their labels tell it when to retry the transaction. */
export function explainInTransaction(error: unknown): unknown {
  if (!/from the same MongoClient/.test(Object(error).message)) return error;
  return cannotCommit("The session is from another MongoClient than the store's collection. Use one client for both.");
}

export const olderThanTheRun = (): Error =>
  cannotCommit("The transaction began before the run, so it cannot see the lease. Start it inside the job.");
