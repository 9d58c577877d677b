// Draws docs/admin-page.png. Run it with `npm run screenshot`.

import { join } from "node:path";
import { adminHandler } from "tickguard/admin";
import { findChromium, launchChromium } from "../harness/browser.ts";
import { nightShift } from "../harness/night-shift.ts";
import { serveHandler } from "../harness/serve.ts";

const chromium = await findChromium();
if (!chromium) process.exit(1);

await using running = new AsyncDisposableStack();
const token = crypto.randomUUID();
const handler = adminHandler({ store: await nightShift(), namespace: "prod", token });
const { url } = running.adopt(await serveHandler(handler), ({ stop }) => stop());
const browser = running.use(await launchChromium(chromium));

const page = await browser.newPage({
  viewport: { width: 1040, height: 601 },
  colorScheme: "dark",
  extraHTTPHeaders: { authorization: `Bearer ${token}` },
});
await page.goto(url);
await page.screenshot({ path: join(import.meta.dirname, "../docs/admin-page.png") });
