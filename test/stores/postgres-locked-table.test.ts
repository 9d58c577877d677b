import { drizzle } from "drizzle-orm/node-postgres";
import pg from "pg";
import { createGuard, StoreError } from "tickguard";
import { createAdmin } from "tickguard/admin";
import { createTableSql, drizzleStore } from "tickguard/drizzle/pg";
import { expect, onTestFinished, test, vi } from "vitest";
import { findPostgres, startPostgres } from "../../harness/servers/postgres.ts";

test.skipIf(!(await findPostgres()))(
  "on PostgreSQL, a claim that waited behind a table lock is used by that process's next call",
  async () => {
    const server = await startPostgres();
    onTestFinished(server.stop);
    const [pool, migration] = [new pg.Pool({ connectionString: server.url }), new pg.Client(server.url)];
    onTestFinished(() => Promise.all([pool.end(), migration.end()]));
    await migration.connect();
    const db = drizzle({ client: pool.on("error", () => {}) });
    await db.execute(createTableSql());

    const store = drizzleStore(db);
    const attempts = [];
    const bill = (tick, storeTimeout) =>
      createGuard({ store, storeTimeout }).run({ name: "billing", tick, maxAttempts: 1 }, (run) => {
        attempts.push(run.attempt);
      });
    const today = Date.now();
    await bill(today - 86_400_000, "30s");

    await migration.query("BEGIN; LOCK TABLE tickguard_leases IN SHARE MODE");
    await expect(bill(today, "2s")).rejects.toThrow(StoreError);
    expect((await migration.query("SELECT 1 FROM pg_locks WHERE NOT granted")).rowCount).toBeGreaterThan(0);
    await migration.query("COMMIT");
    await vi.waitFor(() => expect(pool.idleCount).toBe(pool.totalCount), 30_000);

    expect(await bill(today, "30s")).toMatchObject({ status: "ran", lease: "released" });
    expect(attempts).toEqual([1, 1]);
    expect(await createAdmin({ store, storeTimeout: "30s" }).status("billing")).toMatchObject({
      health: "ok",
      state: "idle",
      runs: [{ result: "succeeded", tick: new Date(today) }, { result: "succeeded" }],
    });
  },
);
