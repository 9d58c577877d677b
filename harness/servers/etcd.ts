import { freePort, LOOPBACK } from "../loopback.ts";
import { findProgram, startProgram } from "./programs.ts";
import { type Server, startServer } from "./server.ts";

/** For `describe.skipIf(!(await findEtcd()))`. Debian's package would also start a server of its own. */
export const findEtcd = (): Promise<string | undefined> => findProgram({ command: "etcd", conda: "etcd" });

/** A cluster of one. */
export async function startEtcd(extraArgs: string[] = []): Promise<Server> {
  const path = await findEtcd();
  if (!path) throw new Error("etcd is not installed.");
  return startServer("etcd", async (folder, port) => {
    const url = `http://${LOOPBACK}:${port}`;
    const peerUrl = `http://${LOOPBACK}:${await freePort()}`;
    const settings = {
      "data-dir": folder,
      "listen-client-urls": url,
      "advertise-client-urls": url,
      "listen-peer-urls": peerUrl,
      "initial-advertise-peer-urls": peerUrl,
      "initial-cluster": `default=${peerUrl}`,
      // It serves once it has elected itself.
      "heartbeat-interval": 50,
      "election-timeout": 250,
      "bcrypt-cost": 4,
    };
    const args = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
    return { url, start: () => startProgram(path, [...args, ...extraArgs], { ready: /serving (insecure )?client/ }) };
  });
}
