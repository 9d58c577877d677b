#!/usr/bin/env node
import process from "node:process";
import { main } from "./main.ts";

const { stdout, stderr } = process;

// A reader such as `head` may leave early.
for (const stream of [stdout, stderr]) stream.on("error", () => {});

const code = await main(process.argv.slice(2), {
  env: process.env,
  // Waits for each write, or a slow reader would leave all of a long list in memory.
  out: (text) => new Promise((written) => stdout.write(`${text}\n`, written)),
  err: (text) => stderr.write(`${text}\n`),
});

// A client that is still trying to connect would keep the process alive. Pipes must drain first.
await Promise.all([stdout, stderr].map((stream) => new Promise((drained) => stream.write("", drained))));
process.exit(code);
