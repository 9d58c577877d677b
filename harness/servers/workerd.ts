import { fileURLToPath } from "node:url";
import { build, type Plugin } from "esbuild";
import { convertV4MiniflareOptions, Miniflare, type V4WorkerOptions } from "miniflare";
import { entries } from "../../scripts/entries.ts";

export type WorkerOptions = Partial<
  Pick<
    V4WorkerOptions,
    | "bindings"
    | "queueProducers"
    | "queueConsumers"
    | "durableObjects"
    | "d1Databases"
    | "workflows"
    | "compatibilityDate"
    | "compatibilityFlags"
  >
>;

export interface RunningWorker {
  miniflare: Miniflare;
  /** What the Worker has logged. It arrives a little after the reply. */
  logs: { level: string; message: string }[];
  /** Posts JSON to the Worker's `fetch` handler, and gives the JSON that it answers. */
  call<T = unknown>(path: string, input?: unknown): Promise<T>;
  /** Fires the `scheduled` handler. Gives workerd's outcome, such as "ok" or "exception". */
  scheduled(cron: string, scheduledTime: number | Date): Promise<string>;
  /** Kills workerd, with all that runs on it, and starts it again on the same storage. */
  restart(): Promise<void>;
  stop(): Promise<void>;
}

/** Makes esbuild resolve `tickguard` and its subpaths to the source. */
export const tickguardSource: Plugin = {
  name: "tickguard-source",
  setup(bundler) {
    bundler.onResolve({ filter: /^tickguard(\/|$)/ }, ({ path }) =>
      entries[path] ? { path: fileURLToPath(new URL(`../../${entries[path]}`, import.meta.url).href) } : undefined,
    );
  },
};

/** Bundles with the conditions that Wrangler uses. Of the Node modules, only the one that locks need gets through. */
export async function bundleWorker(fixture: URL, alias: Record<string, string> = {}): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [fileURLToPath(fixture.href)],
    bundle: true,
    write: false,
    format: "esm",
    target: "es2024",
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*", "node:async_hooks"],
    alias,
    plugins: [tickguardSource],
  });
  return outputFiles[0]?.text ?? "";
}

/** Runs a Worker on workerd. Unless told otherwise, `TICKGUARD` is bound to its `LeaseObject`. `alias` swaps packages. */
export async function startWorker(
  fixture: URL,
  options: WorkerOptions = {},
  alias: Record<string, string> = {},
): Promise<RunningWorker> {
  const logs: RunningWorker["logs"] = [];
  const config = convertV4MiniflareOptions({
    name: "fixture",
    modules: true,
    script: await bundleWorker(fixture, alias),
    // From before Node compatibility and AsyncLocalStorage were on by default.
    compatibilityDate: "2024-04-03",
    durableObjects: { TICKGUARD: { className: "LeaseObject", useSQLite: true } },
    ...options,
    cf: false,
    handleStructuredLogs: ({ level, message }) => void logs.push({ level, message }),
  });
  const miniflare = new Miniflare(config);
  let worker = await miniflare.getWorker().catch(async (error) => {
    await miniflare.dispose().catch(() => {});
    throw error;
  });
  let url = await miniflare.ready;
  return {
    miniflare,
    logs,
    async call<T>(path: string, input: unknown = {}) {
      // workerd closes an idle connection after five seconds, and a request that is sent just then fails.
      const headers = { connection: "close" };
      const response = await fetch(new URL(path, url), { method: "POST", headers, body: JSON.stringify(input) });
      if (!response.ok) throw new Error(await response.text());
      return (await response.json()) as T;
    },
    scheduled: async (cron, time) => (await worker.scheduled({ cron, scheduledTime: new Date(time) })).outcome,
    async restart() {
      await miniflare.setOptions(config);
      worker = await miniflare.getWorker();
      url = await miniflare.ready;
    },
    stop: () => miniflare.dispose(),
  };
}
