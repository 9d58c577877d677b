// Does what a start page says, in a folder outside the checkout.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished } from "vitest";
import { freePort } from "../../harness/loopback.ts";
import { read, root, tokensOf } from "../docs/pages.ts";
import { userEnv } from "./user-env.ts";

const PORTS = /\b(4567|8080|8787)\b/g;
const dependencies = Object.keys(JSON.parse(read("package.json")).dependencies);

async function onFreePorts(markdown: string) {
  const ports = new Map<string, number>();
  for (const port of new Set(markdown.match(PORTS))) ports.set(port, await freePort());
  // The page leaves Wrangler to its default ports.
  const wrangler = "wrangler dev --port 8787 --inspector-port 0";
  return markdown.replace("wrangler dev", wrangler).replace(PORTS, (port) => String(ports.get(port)));
}

/** No registry is asked: tickguard comes from the tarball, and any other package is a link to the checkout's copy. */
function offline(command: string, tarball: string) {
  if (!command.startsWith("npm install ")) return command;
  const lent = (name: string) => JSON.stringify(join(root, "node_modules", name));
  const words = command.split(" ").slice(2);
  const sources = words.flatMap((word) => {
    if (word === "tickguard") return [JSON.stringify(tarball), ...dependencies.map(lent)];
    return word.startsWith("--") ? word : lent(word);
  });
  return `npm install --ignore-scripts ${sources.join(" ")}`;
}

function blocksUnder(headings: RegExp, markdown: string) {
  let heading = "";
  return tokensOf(markdown).flatMap((token) => {
    if (token.type === "heading") heading = token.text;
    return token.type === "code" && headings.test(heading) ? token : [];
  });
}

const fileNameOf = (block: string) =>
  /^(?:\/\/|#) (\S+)\n/.exec(block)?.[1] ?? expect.fail(`The first line must name the file:\n${block}`);

export async function openPage(page: string, tarball: string) {
  const home = mkdtempSync(join(tmpdir(), "tickguard-start-"));
  onTestFinished(() => rmSync(home, { recursive: true, force: true }));
  const cwd = join(home, "app");
  mkdirSync(cwd);
  const env = {
    ...userEnv,
    // The pages ask for a newer Node than the machine may have.
    PATH: [dirname(process.execPath), userEnv.PATH].join(delimiter),
    HOME: home,
    XDG_CONFIG_HOME: home,
    NO_COLOR: "1",
    no_proxy: "*",
    npm_config_offline: "true",
    npm_config_update_notifier: "false",
  };
  const markdown = await onFreePorts(read(page));
  let log = "";

  function write(file: string, text: string) {
    mkdirSync(dirname(join(cwd, file)), { recursive: true });
    writeFileSync(join(cwd, file), text);
  }

  /** Applies a diff whose parts are divided by `@@`. Each part must match the file. */
  function patch(file: string, diff: string) {
    let text = readFileSync(join(cwd, file), "utf8");
    for (const part of diff.replace(/^.*\n/, "").split("\n@@\n")) {
      const without = (sign: string) =>
        part
          .split("\n")
          .flatMap((line) => (line.startsWith(sign) ? [] : line.slice(1)))
          .join("\n");
      expect(text).toContain(without("+"));
      text = text.replace(without("+"), () => without("-"));
    }
    write(file, text);
  }

  async function run(command: string) {
    await promisify(execFile)("sh", ["-c", offline(command, tarball)], { cwd, env }).catch((error) =>
      expect.fail(`${error.message}${error.stdout}${log}`),
    );
  }

  const logs = (pattern: string | RegExp) => expect.poll(() => log, { timeout: 60_000 }).toMatch(pattern);

  /** Leaves a command running until the test ends. It gets a process group, since npx passes on no signal. */
  function start(command: string) {
    const child = spawn("sh", ["-c", command], { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (log += chunk));
    const kill = () => void process.kill(-child.pid, "SIGKILL");
    process.once("exit", kill);
    let isRunning = true;
    const closed = once(child, "close").finally(() => {
      isRunning = false;
      process.off("exit", kill);
    });
    onTestFinished(async () => {
      if (isRunning) kill();
      await closed;
    });
  }

  /**
   * Writes the files and runs the commands under these headings. A command that matches `server` is left running, and
   * the next waits until it has logged `ready`, as a reader would.
   */
  async function follow(headings: RegExp, server?: { command: RegExp; ready: string | RegExp }) {
    for (const { lang, text } of blocksUnder(headings, markdown)) {
      if (lang === "diff") {
        patch(fileNameOf(text), text);
      } else if (lang !== "sh") {
        write(fileNameOf(text), text);
      } else if (server?.command.test(text)) {
        start(text);
        await logs(server.ready);
      } else {
        for (const command of text.split("\n")) await run(command);
      }
    }
  }

  return { markdown, follow, write, run, start, logs };
}
