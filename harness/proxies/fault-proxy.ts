import { createServer, type IncomingHttpHeaders, type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";
import { freePort, type Listening, listen } from "../loopback.ts";

export interface Seen {
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
}

export interface Reply {
  status: number;
  headers?: IncomingHttpHeaders;
  body: string;
}

export type Fault =
  /** Cuts the connection. The server never sees the request. */
  | "drop-request"
  /** Cuts the connection after the server has answered. */
  | "drop-reply"
  /** The server never sees the request, and the caller hears nothing. */
  | "hang"
  /** The server gets the request after `release()`, even if the caller has gone. */
  | "hold-request"
  /** The server answers, and the caller hears it after `release()`. */
  | "hold-reply"
  /** Answers in the server's place. */
  | Reply;

export interface FaultProxy extends Listening {
  /** Every request so far, in order of arrival. */
  requests: Seen[];
  /** Asked about each request. Replaces the previous rule. */
  inject(rule: (request: Seen) => Fault | undefined): void;
  /** Applies the fault to the `nth` request from now that `matches`, counting from 1. */
  injectOnce(fault: Fault, where?: { nth?: number; matches?: (request: Seen) => boolean }): void;
  /** Lets what is held go on, and waits until it has. */
  release(): Promise<void>;
  /** Refuses connections until `heal()`. */
  down(): Promise<void>;
  /** Removes the rule, and accepts connections again. */
  heal(): Promise<void>;
}

export interface ProxyOptions {
  /** Adds the item that DynamoDB returns with a failed condition, and dynalite leaves out. */
  addOldItem?: boolean;
  /** Changes each reply on its way back. */
  rewrite?: (reply: Reply) => Reply;
}

// Each hop frames its own messages, and a changed body would fail the checksum.
const STALE_HEADERS = ["connection", "keep-alive", "content-length", "transfer-encoding", "x-amz-crc32"];
const passOn = (headers: IncomingHttpHeaders = {}): IncomingHttpHeaders =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !STALE_HEADERS.includes(name)));

async function post(target: string, { path, headers, body }: Seen): Promise<Reply> {
  const reply = await new Promise<IncomingMessage>((resolve, reject) => {
    request(target, { method: "POST", path, headers: passOn(headers) }, resolve)
      .on("error", reject)
      .end(body);
  });
  return { status: reply.statusCode ?? 502, headers: reply.headers, body: await text(reply) };
}

async function withOldItem(target: string, seen: Seen, reply: Reply): Promise<Reply> {
  if (reply.status !== 400 || !reply.body.includes("ConditionalCheckFailedException")) return reply;
  const { TableName, Item: written, ReturnValuesOnConditionCheckFailure } = JSON.parse(seen.body);
  if (ReturnValuesOnConditionCheckFailure !== "ALL_OLD") return reply;

  const ask = async (operation: string, input: object) => {
    const headers = { ...seen.headers, "x-amz-target": `DynamoDB_20120810.${operation}` };
    return JSON.parse((await post(target, { ...seen, headers, body: JSON.stringify({ TableName, ...input }) })).body);
  };
  const schema: { AttributeName: string }[] = (await ask("DescribeTable", {})).Table.KeySchema;
  const Key = Object.fromEntries(schema.map(({ AttributeName }) => [AttributeName, written[AttributeName]]));
  const { Item } = await ask("GetItem", { Key, ConsistentRead: true });
  return { ...reply, body: JSON.stringify({ ...JSON.parse(reply.body), Item }) };
}

/** Stands between a real client and a server that takes `POST`s, as DynamoDB and Upstash do. */
export async function startFaultProxy(
  target: string,
  { addOldItem = false, rewrite = (reply) => reply }: ProxyOptions = {},
): Promise<FaultProxy> {
  const requests: Seen[] = [];
  const held: (() => Promise<void>)[] = [];
  let rule: ((request: Seen) => Fault | undefined) | undefined;

  const server = createServer((incoming, outgoing) => {
    const cut = (): void => void outgoing.destroy();
    const hold = (): Promise<void> =>
      new Promise((resume) => {
        held.push(() => {
          resume();
          return handled;
        });
      });

    async function handle(): Promise<void> {
      const seen = { path: incoming.url ?? "/", headers: incoming.headers, body: await text(incoming) };
      requests.push(seen);
      const fault = rule?.(seen);
      if (fault === "hang") return;
      if (fault === "drop-request") return cut();
      if (fault === "hold-request") await hold();
      let reply = typeof fault === "object" ? fault : await post(target, seen);
      if (addOldItem) reply = await withOldItem(target, seen, reply);
      if (fault === "drop-reply") return cut();
      if (fault === "hold-reply") await hold();
      const { status, headers, body } = rewrite(reply);
      outgoing.sendDate = false;
      outgoing.writeHead(status, passOn(headers)).end(body);
    }
    const handled = handle().catch(cut);
  });

  const http = await listen(server, await freePort());
  return {
    ...http,
    requests,
    inject(next) {
      rule = next;
    },
    injectOnce(fault, { nth = 1, matches = () => true } = {}) {
      let count = 0;
      rule = (seen) => (matches(seen) && ++count === nth ? fault : undefined);
    },
    async release() {
      await Promise.all(held.splice(0).map((resume) => resume()));
    },
    down: http.stop,
    async heal() {
      rule = undefined;
      if (!server.listening) await listen(server, http.port);
    },
  };
}
