import { execFile } from "node:child_process";
import { realpath, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { LOOPBACK } from "../loopback.ts";
import { findProgram, startProgram } from "./programs.ts";
import { type Server, startServer } from "./server.ts";

const PASSWORD = "test-password";

// The worst defaults that a user's database may have: no emoji, and no difference of case.
const SET_UP = `CREATE DATABASE IF NOT EXISTS shop CHARACTER SET latin1;
CREATE USER IF NOT EXISTS tickguard@'%' IDENTIFIED BY '${PASSWORD}';
GRANT ALL ON *.* TO tickguard@'%' WITH GRANT OPTION;
`;

const run = promisify(execFile);

/** MySQL or MariaDB. For `describe.skipIf(!(await findMySql()))`. */
export const findMySql = (): Promise<string | undefined> =>
  findProgram({ command: "mysqld", conda: "mysql-server", apt: "mariadb-server-core", folders: () => ["/usr/sbin"] });

/** Its `url` names an empty database and a user who may do anything. */
export async function startMySql(): Promise<Server> {
  const found = await findMySql();
  if (!found) throw new Error("MySQL is not installed.");
  const mysqld = await realpath(found);
  const isMariaDb = (await run(mysqld, ["--version"])).stdout.includes("MariaDB");
  // Debian's set-up script needs a program from the client's package.
  if (isMariaDb) await findProgram({ command: "my_print_defaults", apt: "mariadb-client" });
  return startServer("mysql", async (folder, port) => {
    const common = [
      "--no-defaults",
      `--datadir=${join(folder, "data")}`,
      // The log is written before each reply, so it survives a kill without waiting for the disk.
      "--innodb-flush-log-at-trx-commit=2",
      "--innodb-doublewrite=0",
      "--performance-schema=0",
      "--skip-log-bin",
      ...(process.getuid?.() === 0 ? ["--user=root"] : []),
    ];
    if (isMariaDb) await run(join(dirname(mysqld), "../bin/mariadb-install-db"), [...common, "--skip-test-db"]);
    else await run(mysqld, [...common, "--initialize-insecure"]);

    await writeFile(join(folder, "set-up.sql"), SET_UP);
    const args = [
      ...common,
      `--bind-address=${LOOPBACK}`,
      `--port=${port}`,
      `--socket=${join(folder, "socket")}`,
      `--init-file=${join(folder, "set-up.sql")}`,
      "--skip-name-resolve",
      ...(isMariaDb ? [] : ["--mysqlx=0"]),
    ];
    const env = { ...process.env, TZ: "Europe/Berlin" };
    return {
      // MySQL's login needs TLS or the server's public key, which is safe to ask for on loopback.
      url: `mysql://tickguard:${PASSWORD}@${LOOPBACK}:${port}/shop?allowPublicKeyRetrieval=true`,
      start: () => startProgram(mysqld, args, { env, ready: /ready for connections/ }),
    };
  });
}
