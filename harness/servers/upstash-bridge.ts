import { createServer, type IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { Redis } from "ioredis";
import { type Listening, listen } from "../loopback.ts";
import { type RedisServer, startRedis } from "./redis.ts";

export interface UpstashBridge extends Listening {
  token: string;
  /** A direct connection, to arrange and inspect keys. */
  redis: Redis;
}

export type UpstashServer = UpstashBridge & { server: RedisServer };

type Command = [name: string, ...args: unknown[]];
type Reply = { result: unknown } | { error: string };

function toBase64(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toBase64);
  return typeof value === "string" && value !== "OK" ? Buffer.from(value).toString("base64") : value;
}

/** Speaks Upstash's REST protocol in front of a real Redis. */
export async function startUpstashBridge(server: Pick<RedisServer, "host" | "port">): Promise<UpstashBridge> {
  const token = `token-${crypto.randomUUID()}`;
  const redis = new Redis({ host: server.host, port: server.port, protocol: 2, autoResendUnfulfilledCommands: false });
  // While the server restarts, each command reports its own failure.
  redis.on("error", () => {});

  async function answer(request: IncomingMessage): Promise<[status: number, body: Reply | Reply[]]> {
    if (request.headers.authorization !== `Bearer ${token}`) {
      return [401, { error: "WRONGPASS invalid or missing auth token" }];
    }
    const isBase64 = request.headers["upstash-encoding"] === "base64";
    const run = ([name, ...args]: Command): Promise<Reply> =>
      redis.call(name, ...args.map(String)).then(
        (result) => ({ result: isBase64 ? toBase64(result) : result }),
        (error) => ({ error: error.message }),
      );
    const body = await json(request);
    if (request.url === "/pipeline") return [200, await Promise.all((body as Command[]).map(run))];
    const reply = await run(body as Command);
    return ["error" in reply ? 400 : 200, reply];
  }

  const http = await listen(
    createServer(async (request, response) => {
      const [status, body] = await answer(request).catch((error) => [400, { error: String(error) }] as const);
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    }),
  );
  return {
    ...http,
    token,
    redis,
    async stop() {
      await http.stop();
      redis.disconnect();
    },
  };
}

/** A Redis of its own behind a bridge. Give its `url` and `token` to the Upstash client. */
export async function startUpstash(): Promise<UpstashServer> {
  const server = await startRedis();
  const bridge = await startUpstashBridge(server);
  return { ...bridge, server, stop: () => bridge.stop().then(server.stop) };
}
