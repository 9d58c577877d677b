import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LOOPBACK } from "../loopback.ts";
import { findProgram, type Running, startProgram } from "./programs.ts";
import { type Server, startServer } from "./server.ts";

const ROOT = { user: "root", pwd: "test-password", roles: ["root"] };

/** For `describe.skipIf(!(await findMongoDb()))`. */
export const findMongoDb = (): Promise<string | undefined> => findProgram({ command: "mongod", conda: "mongodb" });

/** Waits until the node is its replica set's primary. On the first start it makes the set, and any user. */
async function untilPrimary(host: string, isNew: boolean, needsLogin: boolean): Promise<void> {
  const { MongoClient } = await import("mongodb");
  const client = new MongoClient(`mongodb://${host}/?directConnection=true`);
  const admin = client.db("admin");
  try {
    if (isNew) await admin.command({ replSetInitiate: { _id: "tickguard", members: [{ _id: 0, host }] } });
    while (!(await admin.command({ hello: 1 })).isWritablePrimary) await sleep(25);
    if (isNew && needsLogin) await admin.command({ createUser: ROOT.user, pwd: ROOT.pwd, roles: ROOT.roles });
  } finally {
    await client.close();
  }
}

/**
 * A replica set of one, since transactions need a set. Its `url` names the database "shop", and keeps a client
 * on the given port, which may be a proxy's. With `needsLogin` it also names a user who may do anything.
 */
export async function startMongoDb({ needsLogin = false } = {}): Promise<Server> {
  const path = await findMongoDb();
  if (!path) throw new Error("MongoDB is not installed.");
  return startServer("mongodb", async (folder, port) => {
    const host = `${LOOPBACK}:${port}`;
    const keyFile = join(folder, "key");
    await writeFile(keyFile, "testkey", { mode: 0o600 });
    const parameters = ["diagnosticDataCollectionEnabled=false", "enableTestCommands=1", "ttlMonitorSleepSecs=1"];
    const args = [
      ...["--dbpath", folder, "--bind_ip", LOOPBACK, "--port", String(port), "--nounixsocket", "--quiet"],
      ...["--replSet", "tickguard", "--oplogSize", "64", "--wiredTigerCacheSizeGB", "0.25"],
      ...parameters.flatMap((parameter) => ["--setParameter", parameter]),
      ...(needsLogin ? ["--keyFile", keyFile] : []),
    ];
    let isNew = true;
    async function start(mongod: string): Promise<Running> {
      const running = await startProgram(mongod, args, { ready: /Waiting for connections/ });
      await untilPrimary(host, isNew, needsLogin).catch(async (error) => {
        await running.stop("SIGKILL");
        throw error;
      });
      isNew = false;
      return running;
    }
    const url = needsLogin
      ? `mongodb://${ROOT.user}:${ROOT.pwd}@${host}/shop?directConnection=true&authSource=admin`
      : `mongodb://${host}/shop?directConnection=true`;
    return { url, start: () => start(path) };
  });
}
