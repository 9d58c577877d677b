import { mkdtemp, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort, LOOPBACK } from "../loopback.ts";
import { createTable, dynamoDbClient } from "../servers/dynamodb.ts";
import { startProgram } from "../servers/programs.ts";
import type { Server } from "./backend.ts";

const CLI = createRequire(import.meta.url).resolve("dynalite/cli.js");

/** dynalite in a process of its own and on disk, so that it can be killed and keep its data. */
export async function startDynalite(table: string): Promise<Server> {
  const folder = await mkdtemp(join(tmpdir(), "tickguard-dynalite-"));
  const port = await freePort();
  const args = [CLI, "--host", LOOPBACK, "--port", String(port), "--path", folder, "--createTableMs", "0"];
  const start = () => startProgram(process.execPath, args, { ready: /listening/ });

  let running = await start();
  const admin = dynamoDbClient(`http://${LOOPBACK}:${port}`);
  await createTable(admin, table).finally(() => admin.destroy());
  return {
    port,
    async restart(whileDown) {
      await running.stop("SIGKILL");
      await whileDown();
      running = await start();
    },
    async stop() {
      await running.stop("SIGKILL");
      await rm(folder, { recursive: true, force: true });
    },
  };
}
