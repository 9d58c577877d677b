import type { Browser, Page } from "playwright-core";
import { adminHandler } from "tickguard/admin";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { findChromium, launchChromium } from "../../harness/browser.ts";
import { findOpenSsl, selfSigned, startTlsProxy } from "../../harness/proxies/tls-proxy.ts";
import { serveHandler } from "../../harness/serve.ts";
import { today } from "../support/scheduled.ts";
import { SECOND } from "../support/world.ts";
import { TOKEN } from "./site.ts";

const [chromium, openSsl] = [await findChromium(), await findOpenSsl()];
export const hasBrowser = Boolean(chromium && openSsl);

/** The one that was opened last. */
export let page: Page;
let browser: Browser;
let pem: string;

/** Call it in a `describe`. */
export function useBrowser(): void {
  beforeAll(async () => {
    [browser, pem] = [await launchChromium(chromium), await selfSigned(openSsl)];
  }, 120_000);
  afterAll(() => browser?.close());
}

export const button = (name) => page.getByRole("button", { name, exact: true }).first();
export const shows = (selector, text) => page.locator(selector).filter({ hasText: text }).first().waitFor();
export const loaded = (act) => Promise.all([page.waitForEvent("load"), act()]);
export const focused = () => page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.textContent");

export async function tabTo(name: string): Promise<void> {
  for (let presses = 0; (await focused()) !== name; presses++) {
    if (presses === 40) throw new Error(`Tab does not reach ${name}.`);
    await page.keyboard.press("Tab");
  }
}

/** Waits until the view has been replaced. A click that comes just as that happens is lost. */
export async function refreshed(act: () => Promise<unknown>): Promise<void> {
  const view = await page.locator("#live").elementHandle();
  await act();
  await view.waitForElementState("hidden");
}

/** Confirms the open dialog, and gives what the page then says. */
export async function confirm(): Promise<string> {
  await page.clock.runFor(SECOND);
  await refreshed(() => page.click("#confirm"));
  return page.locator("#result p, #refusal:visible").evaluate((notice) => notice.firstChild.textContent);
}
export const act = (name) => button(name).click().then(confirm);

/** The page's clock moves only when told to. The test fails if the page breaks its policy or calls elsewhere. */
export async function visit(url: string, query: string, device = {}): Promise<void> {
  const context = await browser.newContext({ ignoreHTTPSErrors: true, ...device });
  context.setDefaultTimeout(60_000);
  await context.clock.install({ time: today("00:00") });
  await context.clock.pauseAt(today("12:00"));
  page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Content Security Policy/.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => request.url().startsWith(`${url}/ops/admin`) || faults.push(request.url()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  // A base path with no slash.
  await page.goto(`${url}/ops/admin${query}`);
}

export async function signIn(): Promise<void> {
  await page.fill("#token", TOKEN);
  await loaded(() => page.keyboard.press("Enter"));
}

/** Serves from Node, behind a proxy that ends TLS. */
export async function open(options, query = "", device = {}) {
  const server = await serveHandler(adminHandler({ token: TOKEN, ...options }));
  const proxy = await startTlsProxy(pem, server.url);
  onTestFinished(async () => void (await Promise.all([proxy.stop(), server.stop()])));
  await visit(proxy.url, query, device);
  if (!options.authorize) await signIn();
  return server;
}

/** Opens a confirmation, and gives what it says will happen. */
export async function effectOf(name: string): Promise<string> {
  await button(name).click();
  await effectIsShown();
  return page.textContent("#effect");
}

export const effectIsShown = () => page.locator("dialog[open] #confirm:enabled").waitFor();
