import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export interface Program {
  command: string;
  /** Its package on conda-forge. */
  conda?: string;
  /** Its package on Debian. */
  apt?: string;
  /** Lists where else to look, for a package that installs outside PATH. */
  folders?: () => string[];
}

const TOOLS = fileURLToPath(new URL("../../.tools", import.meta.url).href);
const LOCK = join(TOOLS, "installing");
const STALE_LOCK_MS = 30_000;

const run = (command: string, args: string[]): Promise<unknown> =>
  promisify(execFile)(command, args, {
    env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
    maxBuffer: 2 ** 26,
  });

const lookIn = (folders: string[], command: string): string | undefined =>
  folders.map((folder) => join(folder, command)).find(existsSync);

const pathFolders = (): string[] => (process.env.PATH ?? "").split(delimiter).filter(Boolean);

// A conda prefix cannot be moved into place, so a marker tells a whole one from one in the making.
const marker = (conda: string): string => join(TOOLS, conda, ".complete");

// apt puts a program in place before it has set up what the program needs.
const aptMarker = (apt: string): string => join(LOCK, apt);

function locate({ command, conda, apt, folders }: Program): string | undefined {
  const own = conda && existsSync(marker(conda)) ? [join(TOOLS, conda, "bin")] : [];
  const path = lookIn([...pathFolders(), ...(folders?.() ?? []), ...own], command);
  return apt && existsSync(aptMarker(apt)) ? undefined : path;
}

/** Test files run in processes of their own, so a folder is the lock. Its holder keeps it fresh. */
async function oneAtATime(work: () => Promise<void>): Promise<void> {
  mkdirSync(TOOLS, { recursive: true });
  for (;;) {
    try {
      mkdirSync(LOCK);
      break;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
      const touchedAt = statSync(LOCK, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
      if (Date.now() - touchedAt > STALE_LOCK_MS) rmSync(LOCK, { recursive: true, force: true });
      await sleep(100);
    }
  }
  const timer = setInterval(() => utimesSync(LOCK, new Date(), new Date()), 1000);
  try {
    await work();
  } finally {
    clearInterval(timer);
    rmSync(LOCK, { recursive: true, force: true });
  }
}

async function installFromConda({ conda }: Program): Promise<void> {
  if (!conda || !lookIn(pathFolders(), "micromamba")) return;
  const prefix = join(TOOLS, conda);
  rmSync(prefix, { recursive: true, force: true });
  await run("micromamba", ["create", "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge", conda]);
  writeFileSync(marker(conda), "");
}

async function installFromApt({ apt }: Program): Promise<void> {
  if (!apt || process.getuid?.() !== 0 || !lookIn(pathFolders(), "apt-get")) return;
  // It goes with the lock.
  writeFileSync(aptMarker(apt), "");
  await run("apt-get", ["update", "-qq"]);
  await run("apt-get", ["install", "-qqy", "--no-install-recommends", "-o", "DPkg::Lock::Timeout=120", apt]);
}

/**
 * Gives the program's path, installing it if need be. Where that is impossible it says what to
 * install and gives `undefined`, for `describe.skipIf`. Under `CI=true` it throws instead.
 */
export async function findProgram(program: Program): Promise<string | undefined> {
  const failures: string[] = [];
  for (const install of [installFromConda, installFromApt]) {
    if (locate(program)) break;
    await oneAtATime(async () => {
      if (!locate(program)) await install(program);
    }).catch((error) => failures.push(String(error)));
  }
  const path = locate(program);
  if (path) return path;

  const sources = [program.apt && `"${program.apt}" from apt`, program.conda && `"${program.conda}" from conda-forge`];
  const advice = `${program.command} is not on PATH. Install ${sources.filter(Boolean).join(" or ")}.`;
  if (process.env.CI === "true") throw new Error([advice, ...failures].join("\n"));
  process.stderr.write(`${[`Skipping tests: ${advice}`, ...failures].join("\n")}\n`);
  return undefined;
}

export interface Running {
  stop(signal?: NodeJS.Signals): Promise<void>;
}

/** Starts a server and waits until its output matches `ready`. It is killed when this process exits. */
export async function startProgram(
  path: string,
  args: string[],
  { ready, ...options }: { ready: RegExp; uid?: number; gid?: number; cwd?: string; env?: NodeJS.ProcessEnv },
): Promise<Running> {
  const child = spawn(path, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
  const kill = (): void => void child.kill("SIGKILL");
  // A test runner that bails out ends its workers with SIGTERM, and then no exit listener runs.
  const passOn = (): void => {
    kill();
    process.kill(process.pid, "SIGTERM");
  };
  process.once("exit", kill).once("SIGTERM", passOn);
  const closed = once(child, "close").finally(() => process.off("exit", kill).off("SIGTERM", passOn));

  let output = "";
  await new Promise<void>((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        output = output.slice(-4000) + chunk;
        if (ready.test(output)) resolve();
      });
    }
    closed.then(() => reject(new Error(`${path} ended before it was ready:\n${output}`)), reject);
  });
  return {
    async stop(signal = "SIGTERM") {
      child.kill(signal);
      await closed;
    },
  };
}
