import { createAdmin } from "tickguard/admin";
import { expect, onTestFinished, test } from "vitest";
import { serveShop } from "../../demo/serve/index.ts";
import { threeDays } from "../../demo/serve/three-days.ts";
import { MINUTE } from "../support/world.ts";

test("the served demo has three days of history, which its operator can put right and its reader cannot", async () => {
  const end = Date.parse("2026-01-08T09:02:00Z");
  const { store, namespace, runUntil } = await threeDays(end);
  const { links, stop } = await serveShop({ store, namespace, runUntil });
  onTestFinished(stop);
  async function signIn(link: string) {
    const { origin } = new URL(link);
    const cookie = (await fetch(link, { redirect: "manual" })).headers.get("set-cookie").split(";")[0];
    return (path, fields = undefined) =>
      fetch(`${origin}/admin/${path}`, {
        headers: { cookie, origin },
        ...(fields && { method: "POST", body: JSON.stringify(fields) }),
      });
  }
  const [operator, reader] = [await signIn(links.write), await signIn(links.read)];
  const admin = createAdmin({ store, namespace });

  const { unhealthy } = await (await reader("health")).json();
  expect(unhealthy.map(({ name }) => name)).toEqual(["legacy-export", "invoices", "payouts"]);
  expect((await (await reader("api/ticks?name=sync-stock")).json()).ticks).toHaveLength(3 * 288);
  expect((await admin.status("invoices")).fanOut).toMatchObject([{ done: 197, failed: 3 }]);
  expect((await reader("api/remove", { name: "legacy-export" })).status).toBe(403);

  await operator("api/remove", { name: "legacy-export" });
  for (const name of ["invoices", "payouts"]) {
    await operator("api/trigger", { name, tick: (await admin.status(name)).lost[0].from });
  }
  await runUntil(end + MINUTE);
  expect((await reader("health")).status).toBe(200);
});
