import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { type Listening, listen } from "./loopback.ts";

export interface Webhook extends Listening {
  /** The bodies that it has accepted. */
  posts: unknown[];
  /** How it answers the next requests, one each. After those it accepts. */
  statuses: number[];
}

/** A receiver of alerts on loopback. Its path stands for the secret in a real webhook's. */
export async function startWebhook(): Promise<Webhook> {
  const posts: unknown[] = [];
  const statuses: number[] = [];
  const server = createServer(async (request, response) => {
    const body = await json(request);
    const status = statuses.shift() ?? 200;
    if (status === 200) posts.push(body);
    response.writeHead(status).end();
  });
  const listening = await listen(server);
  return { ...listening, url: `${listening.url}/hooks/s3cret`, posts, statuses };
}
