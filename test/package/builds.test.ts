import { globSync } from "node:fs";
import { createRequire } from "node:module";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { entries } from "../../scripts/entries.ts";
import { read, root } from "../docs/pages.ts";
import { findUnnamedTypes } from "./unnamed-types.ts";

const require = createRequire(import.meta.url);

test("each entry has a CommonJS file beside its ES module", () => {
  const { "./package.json": _, ...exports } = manifest.exports;
  for (const [subpath, target] of Object.entries(exports)) {
    expect(Object.keys(target).slice(-2), subpath).toEqual(["require", "default"]);
    expect(target.require).toBe(target.default.replace(/\.js$/, ".cjs"));
  }
});

test("the CommonJS build has no import(), which Jest refuses by default", () => {
  const files = globSync("dist/**/*.cjs", { cwd: root });
  const code = (file) => read(file).replace(/\/\*[\s\S]*?\*\//g, "");
  expect(files).toContain("dist/index.cjs");
  expect(files.filter((file) => /\bimport\(/.test(code(file)))).toEqual([]);
});

test("an error from either build is an instance of both builds' classes, and of no other", async () => {
  // These have no errors of their own. One cannot load here, and the other is slow to.
  const names = Object.keys(entries).filter((name) => !/durable-object|cdk/.test(name));
  const classes = [];
  for (const name of names) {
    for (const [exported, esm] of Object.entries(await import(name))) {
      if (esm.prototype instanceof Error) classes.push({ esm, cjs: require(name)[exported] });
    }
  }
  expect(classes.length).toBeGreaterThanOrEqual(6);

  for (const { esm, cjs } of classes) {
    expect(esm).not.toBe(cjs);
    for (const error of [new esm({}), new cjs({})]) {
      const matches = classes.filter((each) => error instanceof each.esm && error instanceof each.cjs);
      expect(new Set(matches.map((each) => each.esm)), esm.name).toEqual(new Set([esm]));
    }
  }
});

test("a user's subclass matches only its own errors, and a look-alike matches nothing", async () => {
  const { StoreError } = await import("tickguard");
  class Outage extends StoreError {}
  expect(new Outage("down") instanceof require("tickguard").StoreError).toBe(true);
  expect(new Outage("down") instanceof Outage).toBe(true);
  expect(new StoreError("down") instanceof Outage).toBe(false);
  const lookAlike = Object.assign(new Error(), { name: "StoreError", code: "TICKGUARD_STORE" });
  expect([lookAlike, null, "StoreError"].filter((each) => each instanceof StoreError)).toEqual([]);
});

test("some entry exports each type that a public signature mentions, so that declarations can name it", () => {
  const { named, unnamed } = findUnnamedTypes();
  expect(named).toEqual(expect.arrayContaining(["createGuard", "Run", "TelemetryEvent"]));
  expect(unnamed).toEqual([]);
});
