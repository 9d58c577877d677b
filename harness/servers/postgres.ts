import { execFile } from "node:child_process";
import { globSync } from "node:fs";
import { chown, realpath, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { LOOPBACK } from "../loopback.ts";
import { findProgram, startProgram } from "./programs.ts";
import { type Server, startServer } from "./server.ts";

const NOBODY = 65534;
const PASSWORD = "test-password";

/** Looks for `initdb`, which a client-only installation lacks. For `describe.skipIf(!(await findPostgres()))`. */
export const findPostgres = (): Promise<string | undefined> =>
  findProgram({
    command: "initdb",
    conda: "postgresql",
    apt: "postgresql",
    folders: () => globSync("/usr/lib/postgresql/*/bin"),
  });

/** Its `url` names an empty database and a superuser. */
export async function startPostgres(): Promise<Server> {
  const found = await findPostgres();
  if (!found) throw new Error("PostgreSQL is not installed.");
  const initdb = await realpath(found);
  return startServer("postgres", async (folder, port) => {
    // Postgres refuses to run as root.
    const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
    if (user) await chown(folder, user.uid, user.gid);
    const options = { ...user, cwd: folder };
    await writeFile(join(folder, "password"), PASSWORD, { mode: 0o644 });
    const setUp = "-D data -U tickguard -A password --pwfile password -E UTF8 --locale C --no-sync";
    await promisify(execFile)(initdb, setUp.split(" "), options);

    const settings = {
      listen_addresses: LOOPBACK,
      port,
      unix_socket_directories: "",
      fsync: "off",
      max_connections: 200,
      timezone: "Europe/Berlin",
    };
    const args = ["-D", "data", ...Object.entries(settings).map(([name, value]) => `--${name}=${value}`)];
    return {
      url: `postgres://tickguard:${PASSWORD}@${LOOPBACK}:${port}/postgres`,
      start: () =>
        startProgram(join(dirname(initdb), "postgres"), args, { ...options, ready: /ready to accept connections/ }),
      // As abrupt as SIGKILL, but it takes the server's child processes with it.
      signal: "SIGQUIT",
    };
  });
}
