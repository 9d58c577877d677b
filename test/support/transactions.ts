import type { Store } from "tickguard";

/**
 * Gives a fake process's store open transactions. As in a database, one that has swapped holds the row, so that
 * other swaps wait for it, and nobody sees its write before it commits.
 */
export function withTransactions({ store }: { store: Store }, rows: Store) {
  type Transaction = { write?: Parameters<Store["swap"]> };
  const { swap } = store;
  const ends = new Map<Transaction, Promise<void>>();
  let holding: Promise<void> | undefined;

  store.swap = async (...change) => {
    await holding;
    return swap(...change);
  };
  store.swapIn = async (given, key, from, next) => {
    const transaction = given as Transaction;
    const { row: stored, time } = await rows.read(key);
    const row = transaction.write?.[2] ?? stored;
    if (row?.rev !== from.rev) return { row, time };
    transaction.write = [key, stored?.rev, next];
    holding = ends.get(transaction);
    return { row: next, time };
  };

  return function inTransaction(work: (transaction: unknown) => Promise<unknown>): Promise<void> {
    const transaction: Transaction = {};
    const done = Promise.resolve().then(async () => {
      await work(transaction);
      if (transaction.write) await rows.swap(...transaction.write);
    });
    ends.set(
      transaction,
      done.catch(() => {}),
    );
    return done;
  };
}
