import { type Browser, chromium } from "playwright-core";
import { findProgram } from "./servers/programs.ts";

export const findChromium = (): Promise<string | undefined> => findProgram({ command: "chromium", apt: "chromium" });

/** Headless, and with everything turned off that would call an outside host. */
export const launchChromium = (executablePath: string): Promise<Browser> =>
  chromium.launch({
    executablePath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
    ],
  });
