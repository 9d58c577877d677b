// A session is a signed cookie, with its expiry and an id. It does not give the token away, and a new token ends every
// session. A copy of the cookie outlives the browser's, so a sign-out also leaves a row that says that it has ended.

import { deleteCookie, getSignedCookie, setSignedCookie } from "hono/cookie";
import { limitFor } from "../../keys/rows.ts";
import { HOUR, SECOND } from "../../options/duration.ts";
import { matchesSecret } from "../../platforms/http/secret.ts";
import { READER_VERSION } from "../../store/format.ts";
import { inTurn } from "../../store/queue.ts";
import { readRow } from "../listing.ts";
import type { AppContext } from "./context.ts";

const COOKIE = "tickguard_session";
const SESSION_MS = 12 * HOUR;
// The store's clock may be ahead of ours.
const SPARE_MS = HOUR;

const signingKey = (token: string): string => `${COOKIE} ${token}`;

/** Gives nothing unless the cookie is ours and has not expired, so a stranger never reaches the store. */
async function sessionOf(c: AppContext): Promise<{ rowKey: string; endsAt: number } | undefined> {
  const { token } = c.env;
  const [endsAt, id] = ((token && (await getSignedCookie(c, signingKey(token), COOKIE))) || "").split("_");
  if (!id || !(Date.now() < Number(endsAt))) return undefined;
  return { rowKey: `${encodeURIComponent(c.env.settings().namespace)}/signed-out/${id}`, endsAt: Number(endsAt) };
}

export const hasCookie = async (c: AppContext): Promise<boolean> =>
  (await sessionOf(c).catch(() => true)) !== undefined;

export async function hasSession(c: AppContext): Promise<boolean> {
  const session = await sessionOf(c);
  return session !== undefined && !(await readRow(c.env.settings(), session.rowKey)).row;
}

/** Gives whether the token was right. */
export async function signIn(c: AppContext, given: unknown): Promise<boolean> {
  const { token } = c.env;
  if (!token || typeof given !== "string" || !(await matchesSecret(given, token))) return false;
  await setSignedCookie(c, COOKIE, `${Date.now() + SESSION_MS}_${crypto.randomUUID()}`, signingKey(token), {
    httpOnly: true,
    // A link in an alert has to open the page signed in.
    sameSite: "Lax",
    // The browser's origin tells of TLS that a proxy has ended.
    secure: (c.req.header("origin") ?? c.req.url).startsWith("https:"),
    maxAge: SESSION_MS / SECOND,
  });
  return true;
}

/** Rejects if the store cannot be told. This browser is signed out all the same. */
export async function signOut(c: AppContext): Promise<void> {
  deleteCookie(c, COOKIE);
  const session = await sessionOf(c);
  if (!session) return;
  const { rowKey, endsAt } = session;
  const settings = c.env.settings();
  const state = JSON.stringify({ tickguard: READER_VERSION });
  const next = { rev: crypto.randomUUID(), state, deleteAt: endsAt + SPARE_MS };
  await inTurn(settings.store, rowKey, limitFor(settings), (send) =>
    send((signal) => settings.store.swap(rowKey, undefined, next, { signal }), { isWrite: true }),
  );
}
