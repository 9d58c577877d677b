import { styleText } from "node:util";
import type { Platform } from "./platforms/platform.ts";
import { GUARD_SCENES, type Scene } from "./scenes.ts";
import { SCHEDULER_SCENES } from "./scheduler-scenes.ts";
import { drawTimeline } from "./timeline.ts";
import type { Warehouse } from "./warehouse.ts";

export interface Site {
  platform: Platform;
  warehouse: Warehouse;
}

const MINUTE_MS = 60_000;

async function playScene(scene: Scene, { platform, warehouse }: Site, thisMinute: number) {
  warehouse.reset();
  // A new job owes no tick from before its first minute, and a scheduler goes by the platform's time only where that
  // is less than a minute ahead of the store's. The nearest minute is half a minute clear of both limits.
  const nearestMinute = Math.round(Date.now() / MINUTE_MS) * MINUTE_MS;
  await scene.play({
    warehouse,
    crash: platform.crash,
    wake: (instance) => platform.deliver(scene.job, instance, nearestMinute),
    // Triggers floor a tick to the minute, so the two ticks are the last two whole minutes.
    deliver: (instance, tick) => platform.deliver(scene.job, instance, thisMinute + (tick - 2) * MINUTE_MS),
  });
  const { isRight, text } = scene.judge(warehouse);
  return {
    isRight,
    lines: [`${platform.title}: ${text}`, ...drawTimeline(warehouse.entries(), scene.job === "billing")],
  };
}

/** Plays and prints every scene on every site, and tells whether each ended as it must. */
export async function play(sites: Site[]): Promise<boolean> {
  const thisMinute = Math.floor(Date.now() / MINUTE_MS) * MINUTE_MS;
  let allRight = true;
  for (const [index, scene] of [...GUARD_SCENES, ...SCHEDULER_SCENES].entries()) {
    console.log(styleText("bold", `\n${index + 1}. ${scene.title}`));
    for (const { isRight, lines } of await Promise.all(sites.map((site) => playScene(scene, site, thisMinute)))) {
      console.log(`\n   ${lines.join("\n   ")}`);
      allRight &&= isRight;
    }
  }
  return allRight;
}
