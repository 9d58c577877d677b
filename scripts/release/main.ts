// Records what later versions must keep of a release: its rows, its exported names and its docs' examples.
// Usage: npm run record-release -- FOLDER, where FOLDER is a built checkout of the release.
// With --rows-only after it, the names and the examples stay as they are.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { ENTRIES, type Version } from "../../test/formats/player.ts";
import { formatFixtures, recordScene } from "./rows.ts";
import { fanOutScenes } from "./scenes/fan-out.ts";
import { guardScenes } from "./scenes/guard.ts";
import { keyScenes } from "./scenes/keys.ts";
import { runOnScheduleScenes } from "./scenes/run-on-schedule.ts";
import { schedulerScenes } from "./scenes/scheduler.ts";
import { recordExamples, recordExports } from "./surface.ts";

const SCENES = {
  guard: guardScenes,
  scheduler: schedulerScenes,
  keys: keyScenes,
  "fan-out": fanOutScenes,
  "run-on-schedule": runOnScheduleScenes,
};

function write(file: string, text: string): void {
  const path = join(import.meta.dirname, "../../test", file);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

const [, , given, flag] = process.argv;
if (!given) throw new Error("Name a built checkout of the release: npm run record-release -- FOLDER");
const folder = resolve(given);
const manifest = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

const targets: Record<string, { default?: string }> = manifest.exports;
const builtFiles = Object.fromEntries(
  Object.entries(targets).flatMap(([subpath, target]) =>
    target.default ? [[subpath.replace(".", "tickguard"), join(folder, target.default)]] : [],
  ),
);

if (flag !== "--rows-only") {
  write("release/recorded/exports.json", `${JSON.stringify(recordExports(builtFiles), undefined, 2)}\n`);
  write("release/recorded/examples.json", `${JSON.stringify(recordExamples(folder), undefined, 2)}\n`);
}

const modules = ENTRIES.map((entry) => import(pathToFileURL(String(builtFiles[`tickguard${entry}`])).href));
const release: Version = Object.assign({}, ...(await Promise.all(modules)));

for (const [group, scenes] of Object.entries(SCENES)) {
  const fixtures: Record<string, object> = {};
  for (const [name, scene] of Object.entries(scenes)) fixtures[name] = await recordScene(release, scene);
  write(`formats/recorded/${manifest.version}/${group}.json`, formatFixtures(fixtures));
}
