import { setTimeout as sleep } from "node:timers/promises";
import { Hono } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { type Access, adminHandler } from "tickguard/admin";
import { serveHandler } from "../../harness/serve.ts";
import { type Shop, threeDays } from "./three-days.ts";

const WAKE_EVERY_MS = 1000;

export interface Serving {
  /** Each signs in, and leads to the page. */
  links: Record<Access, string>;
  stop(): Promise<void>;
}

/** Stands for an application that has a sign-in of its own, with the page behind it. */
export async function serveShop({ store, namespace }: Shop): Promise<Serving> {
  const [writer, reader] = [crypto.randomUUID(), crypto.randomUUID()];
  const sessions = new Map<string | undefined, Access>([
    [writer, "write"],
    [reader, "read"],
  ]);
  const admin = adminHandler<string | undefined>({
    store,
    namespace,
    authorize: (_request, session) => sessions.get(session) ?? false,
    onAlert: ({ type, name }) => console.log(`   Alert: ${name} (${type})`),
  });
  const app = new Hono()
    .get("/sign-in/:session", (c) => {
      setCookie(c, "session", c.req.param("session"), { httpOnly: true, sameSite: "Lax" });
      return c.redirect("/admin/");
    })
    .all("/admin/*", (c) => admin(c.req.raw, getCookie(c, "session")));
  const { url, stop } = await serveHandler(async (request) => app.fetch(request));
  return { links: { write: `${url}/sign-in/${writer}`, read: `${url}/sign-in/${reader}` }, stop };
}

/** Serves a shop that has three days behind it, and whose jobs go on in real time. */
export async function serveDemo(): Promise<Serving> {
  const shop = await threeDays(Date.now());
  const { links, stop } = await serveShop(shop);
  let isServing = true;
  async function keepTime(): Promise<void> {
    for (; isServing; await sleep(WAKE_EVERY_MS)) await shop.runUntil(Date.now());
  }
  const keeping = keepTime();
  return {
    links,
    async stop() {
      isServing = false;
      await Promise.all([stop(), keeping]);
    },
  };
}
