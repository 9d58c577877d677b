import type { Browser, Page } from "playwright-core";
import { createGuard } from "tickguard";
import { adminHandler, createAdmin } from "tickguard/admin";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { findChromium, launchChromium } from "../../harness/browser.ts";
import { nightShift } from "../../harness/night-shift.ts";
import { serveHandler } from "../../harness/serve.ts";
import { never } from "../support/world.ts";
import { TOKEN } from "./site.ts";

const chromium = await findChromium();

describe.skipIf(!chromium)("the page in Chromium", () => {
  let page: Page;
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium(chromium);
    page = await browser.newPage();
  });
  afterAll(() => browser?.close());

  const names = () => page.locator(".card:visible h3 bdi:not(.key)").allTextContents();
  const button = (name) => page.getByRole("button", { name, exact: true });
  const loaded = (act) => Promise.all([page.waitForEvent("load"), act()]);
  const confirm = () => loaded(() => page.click("#confirm"));

  /** Signs in under a base path with no slash. The test fails if the page breaks its policy or calls elsewhere. */
  async function open(prepare = (_where) => {}) {
    const where = { store: await nightShift(), namespace: "prod" };
    await prepare(where);
    const server = await serveHandler(adminHandler({ ...where, token: TOKEN }));
    const faults = [];
    page.removeAllListeners();
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (line) => /Content Security Policy/.test(line.text()) && faults.push(line.text()));
    page.on("request", (request) => request.url().startsWith(`${server.url}/ops/admin`) || faults.push(request.url()));
    onTestFinished(async () => {
      await page.context().clearCookies();
      await server.stop();
      expect(faults).toEqual([]);
    });
    await page.goto(`${server.url}/ops/admin`);
    await page.fill("#token", TOKEN);
    await loaded(() => page.keyboard.press("Enter"));
    return { where, admin: createAdmin(where) };
  }

  test("it puts the unhealthy first, searches, and pauses by keyboard only after a confirmation", async () => {
    const { admin } = await open();
    expect(await page.textContent("h1")).toBe("3 of 6 jobs need attention.");
    expect((await names()).slice(0, 4)).toEqual(["sync-stock", "send-digest", "billing", "purge-carts"]);
    expect(await page.locator(".card").first().locator("rect").count()).toBe(11);

    await page.keyboard.press("/");
    await page.keyboard.type("ACME bill");
    expect(await names()).toEqual(["billing"]);
    for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
    expect(await page.textContent("dialog[open] h2")).toBe('Pause "billing" for "acme"?');
    // The focus starts on Cancel.
    await page.keyboard.press("Enter");
    expect((await admin.status("billing", { key: "acme" })).state).toBe("idle");

    for (const key of ["Enter", "Tab"]) await page.keyboard.press(key);
    await loaded(() => page.keyboard.press("Enter"));
    expect([await page.textContent(".notice"), await names()]).toEqual([
      '"billing" for "acme" is paused.',
      ["billing"],
    ]);
    await button('Resume "billing" for "acme"').click();
    await confirm();
    expect((await admin.status("billing", { key: "acme" })).state).toBe("idle");

    await loaded(() => button("Sign out").click());
    expect(await page.textContent("h1")).toBe("Sign in");
  });

  test("it releases a lease and a lock, but not a run that started after the page was drawn", async () => {
    const { where, admin } = await open();
    await admin.release("sync-stock", { fence: (await admin.status("sync-stock")).fence });
    void createGuard({ ...where, holder: "newcomer" }).run({ name: "sync-stock" }, never);
    await button('Release "sync-stock"').click();
    await confirm();
    expect(await page.textContent("[role=alert]")).toMatch(/Cannot release "sync-stock": newcomer holds/);

    await button('Release "sync-stock"').click();
    await confirm();
    expect((await admin.status("sync-stock")).lease).toBeUndefined();
    await button('Release the lock "order:8841" from api-1').click();
    await confirm();
    expect((await admin.lockStatus("order:8841")).state).toBe("free");
  });

  test("names, keys and holders stay text, and long ones fit a phone in light and in dark", async () => {
    const text = `<b id=x>"'&amp;</script>${"w".repeat(90)}`;
    const { admin } = await open((where) => {
      void createGuard({ ...where, holder: text }).run({ name: text, key: text, schedule: text }, never);
    });
    await page.setViewportSize({ width: 340, height: 700 });
    await button(`Pause "${text}" for "${text}"`).click();
    expect(await page.locator("#x").count()).toBe(0);
    await confirm();
    expect((await admin.status(text, { key: text })).state).toBe("paused");
    expect(await names()).toContain(text);

    const looks = [];
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      looks.push(await page.evaluate("[document.documentElement.scrollWidth, getComputedStyle(document.body).color]"));
    }
    expect(looks.map(([width]) => width)).toEqual([340, 340]);
    expect(looks[0][1]).not.toBe(looks[1][1]);
  });
});
