// The routes for people. The page's forms post to its own address, so it needs no base path.

import type { Hono } from "hono";
import { adminOn } from "../admin.ts";
import { overview } from "../page/overview.ts";
import { problemPage, signInPage } from "../page/shell.ts";
import { hasSession, signIn, signOut } from "./access.ts";
import { applyChange } from "./changes.ts";
import type { AppContext, AppEnv } from "./context.ts";
import { type Problem, problemOf, requestProblem } from "./problems.ts";
import { surveyJobs, surveyLocks } from "./survey.ts";

// The rest of a query is dropped, in case someone has put the token there.
const VIEW = ["name", "key", "q"];

function backToPage(c: AppContext, changed?: string): Response {
  const view = Object.entries(c.req.query()).filter(([field]) => VIEW.includes(field));
  return c.redirect(`?${new URLSearchParams(changed ? [...view, ["changed", changed]] : view)}`, 303);
}

const formOf = ({ req }: AppContext): Promise<Record<string, unknown>> =>
  req.parseBody().catch(() => Promise.reject(requestProblem(400, "The form cannot be read.")));

async function showOverview(c: AppContext, problem?: Problem): Promise<Response> {
  const settings = c.env.settings();
  const { name, key, q, changed } = c.req.query();
  const [jobs, locks] = await Promise.all([surveyJobs(settings, { name, key }), surveyLocks(settings, { name, key })]);
  const view = { nonce: c.var.nonce, namespace: settings.namespace, name, key, q, changed, jobs, locks };
  const page = overview({ ...view, alert: problem?.message, isSignedIn: await hasSession(c) });
  return c.html(page, problem?.status ?? 200);
}

/** Answers a sign-in, which is the one request that needs no access yet. */
export async function answerSignIn(c: AppContext): Promise<Response | undefined> {
  if (c.req.path !== "/" || c.req.method !== "POST") return undefined;
  const { action, token } = await formOf(c);
  if (action !== "sign-in") return undefined;
  if (await signIn(c, token)) return backToPage(c);
  return c.html(signInPage(c.var.nonce, "That is not the token."), 401);
}

export function showProblem(c: AppContext, { status, message }: Problem): Response | Promise<Response> {
  const { nonce } = c.var;
  if (status !== 401 || !c.env.token) return c.html(problemPage(nonce, message), status);
  const why = c.req.method === "POST" ? "Your session has ended, so nothing was changed." : undefined;
  return c.html(signInPage(nonce, why), status);
}

export function addPage(app: Hono<AppEnv>): void {
  app.get("/", (c) => showOverview(c));

  app.post("/", async (c) => {
    const { action, ...fields } = await formOf(c);
    if (action === "sign-out") {
      signOut(c);
      return backToPage(c);
    }
    try {
      const { name, key } = await applyChange(adminOn(c.env.settings()), action, fields);
      return backToPage(c, action === "release-lock" ? undefined : JSON.stringify([name, key]));
    } catch (error) {
      return showOverview(c, problemOf(error));
    }
  });
}
