import { createGuard } from "tickguard";
import { createAdmin } from "tickguard/admin";
import { catchUp } from "tickguard/catch-up";
import { createLocks } from "tickguard/locks";
import * as released from "./recorded/code.mjs";

export { released };

export const current = { createGuard, createAdmin, catchUp, createLocks };
