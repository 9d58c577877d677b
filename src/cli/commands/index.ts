import type { Command } from "../command.ts";
import { run } from "../run/command.ts";
import { pause, release, resolve, resume, retry } from "./changes.ts";
import { doctor } from "./doctor.ts";
import { init } from "./init.ts";
import { locks, releaseLock } from "./locks.ts";
import { history, status } from "./status.ts";

export const COMMANDS: ReadonlyMap<string, Command> = new Map(
  Object.entries({
    status,
    history,
    pause,
    resume,
    release,
    retry,
    resolve,
    locks,
    "release-lock": releaseLock,
    run,
    init,
    doctor,
  }),
);
