import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { LOOPBACK } from "../loopback.ts";
import { findProgram, startProgram } from "./programs.ts";
import { type Server, startServer } from "./server.ts";

/** For `describe.skipIf(!(await findZooKeeper()))`. */
export async function findZooKeeper(): Promise<{ java: string; jar: string } | undefined> {
  const jar = await findProgram({
    command: "zookeeper.jar",
    apt: "libzookeeper-java",
    folders: () => ["/usr/share/java"],
  });
  const java = jar && (await findProgram({ command: "java", conda: "openjdk", apt: "default-jre-headless" }));
  return jar && java ? { java, jar } : undefined;
}

/** Its `url` is a connection string. A session's timeout may be as short as 400 ms. */
export async function startZooKeeper(): Promise<Server> {
  const found = await findZooKeeper();
  if (!found) throw new Error("ZooKeeper is not installed.");
  return startServer("zookeeper", async (folder, port) => {
    const settings = {
      dataDir: folder,
      clientPortAddress: LOOPBACK,
      clientPort: port,
      tickTime: 200,
      maxSessionTimeout: 60_000,
      maxClientCnxns: 0,
      forceSync: "no",
      preAllocSize: 1024,
      "admin.enableServer": false,
    };
    const config = join(folder, "zoo.cfg");
    await writeFile(
      config,
      Object.entries(settings).map(([name, value]) => `${name}=${value}\n`),
    );
    const classPath = `${found.jar}:${join(dirname(found.jar), "slf4j-simple.jar")}`;
    const startQuickly = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx256m"];
    const args = [...startQuickly, "-cp", classPath, "org.apache.zookeeper.server.ZooKeeperServerMain", config];
    return {
      url: `${LOOPBACK}:${port}`,
      // The container manager is the last part to start.
      start: () => startProgram(found.java, args, { ready: /Using checkIntervalMs/ }),
    };
  });
}
