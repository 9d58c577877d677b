import { memoryStore } from "tickguard";
import { adminHandler } from "tickguard/admin";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { HOUR } from "../support/world.ts";
import { operated } from "./operator.ts";
import { answer, BEARER, ORIGIN, site, TOKEN } from "./site.ts";

const READS = ["/", "/api/jobs", "/api/status?name=job", "/api/locks", "/api/lock-status", "/health", "/metrics", "/x"];
const CHANGES = ["/", "/api/pause", "/api/resume", "/api/release", "/api/retry", "/api/release-lock"];
const OWN_PAGE = { "sec-fetch-site": "same-origin", origin: ORIGIN };

const signIn = ({ post }, token = TOKEN, headers = OWN_PAGE) =>
  post("/", new URLSearchParams({ action: "sign-in", token }), headers);

const cookieOf = async (client) => (await signIn(client)).headers.get("set-cookie").split(";")[0];

async function statusesWith({ get, post }, headers) {
  const calls = [
    ...READS.map((path) => get(path, headers)),
    ...CHANGES.map((path) => post(path, { name: "job" }, { ...OWN_PAGE, ...headers })),
  ];
  return [...new Set((await Promise.all(calls)).map(({ status }) => status))];
}

test.each([{}, { authorization: "Bearer wrong" }, { cookie: `tickguard_session=${Date.now() + HOUR}` }])(
  "every route refuses %j before it makes a store",
  async (headers) => {
    const store = vi.fn(memoryStore);
    expect(await statusesWith(site({ store }), headers)).toEqual([401]);
    expect(store).not.toHaveBeenCalled();
  },
);

test.each([undefined, null, "", "  ", () => undefined])("the token %j refuses every request", async (token) => {
  const client = site({ store: memoryStore(), token });
  for (const authorization of ["Bearer ", "Bearer undefined", "Bearer null"]) {
    expect(await statusesWith(client, { authorization })).toEqual([401]);
  }
  const refused = await signIn(client, "");
  expect([refused.status, await refused.text()]).toEqual([401, expect.stringMatching(/token is not set/)]);
});

test("a token in the URL opens nothing", async () => {
  const { get } = site({ store: memoryStore() });
  expect((await get(`/?${new URLSearchParams({ action: "sign-in", token: TOKEN })}`, {})).status).toBe(401);
});

test("a token that was saved with a newline works, and one of the wrong type is not shown", async () => {
  expect((await site({ store: memoryStore(), token: async () => `${TOKEN}\n` }).get("/")).status).toBe(200);
  expect(() => adminHandler({ store: memoryStore(), token: 12345 })).toThrow(/^token must be text\D*$/);
});

test("a sign-in gives a cookie that is not the token, and that ends after 12 hours or with the token", async () => {
  const store = memoryStore();
  const client = site({ store });
  expect((await signIn(client, "wrong")).headers.has("set-cookie")).toBe(false);
  const setCookie = (await signIn(client)).headers.get("set-cookie");
  expect(setCookie).toMatch(/HttpOnly; Secure; SameSite=Lax/);
  expect(setCookie).not.toMatch(/horse/);
  const cookie = setCookie.split(";")[0];
  expect((await client.get("/", { cookie })).status).toBe(200);
  expect((await client.get("/", { authorization: `Bearer ${cookie.split("=")[1]}` })).status).toBe(401);
  expect((await client.get("/", { cookie: cookie.replace("=1", "=9") })).status).toBe(401);
  expect((await site({ store, token: "a new token" }).get("/", { cookie })).status).toBe(401);

  vi.setSystemTime(Date.now() + 12 * HOUR);
  onTestFinished(() => void vi.useRealTimers());
  expect((await client.get("/", { cookie })).status).toBe(401);
});

test.each([
  { "sec-fetch-site": "cross-site", origin: "https://other.example" },
  { "sec-fetch-site": "same-site", origin: "https://blog.ops.example" },
  { origin: "https://other.example" },
  { origin: "null" },
  {},
])("a cookie changes nothing in a request with %j", async (from) => {
  const w = operated();
  const client = site({ store: w.link.store });
  const headers = { ...from, cookie: await cookieOf(client) };
  const form = await client.post("/", new URLSearchParams({ action: "pause", name: "job" }), headers);
  const json = await client.post("/api/pause", { name: "job" }, { ...headers, "content-type": "application/json" });
  expect([form.status, json.status, w.link.calls]).toEqual([403, 403, []]);
  expect((await signIn(client, TOKEN, from)).headers.has("set-cookie")).toBe(false);
});

test("a change is taken from the page's own origin, and never as a GET", async () => {
  const w = operated();
  const client = site({ store: w.link.store });
  expect((await client.get("/api/pause?name=job")).status).toBe(404);
  await client.get("/?action=pause&name=job");
  expect(await w.status()).toBeUndefined();
  const headers = { origin: ORIGIN, cookie: await cookieOf(client) };
  expect(await answer(client.post("/api/pause", { name: "job" }, headers))).toMatchObject({ state: "paused" });
});

test("a sign-in whose form a body parser has already read is told so", async () => {
  const response = await site({ store: memoryStore() }).post("/", new URLSearchParams(), OWN_PAGE);
  expect([response.status, await response.text()]).toEqual([400, expect.stringMatching(/before any body parser/)]);
});

test("no answer may be cached or framed, a refusal included", async () => {
  const { get } = site({ store: memoryStore() });
  for (const { headers } of await Promise.all([get("/"), get("/", {}), get("/health"), get("/api/status")])) {
    expect(headers.get("cache-control")).toBe("no-store");
    expect(headers.get("content-security-policy")).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
  }
});

describe("authorize", () => {
  const byRole = (request: Request) => request.headers.get("x-role") ?? false;
  const behindSignIn = (options) => site({ token: undefined, authorize: byRole, ...options });

  test.each([false, undefined, null])("%j refuses every route before it makes a store", async (access) => {
    const store = vi.fn(memoryStore);
    expect(await statusesWith(behindSignIn({ store, authorize: async () => access }), {})).toEqual([401]);
    expect(store).not.toHaveBeenCalled();
  });

  test.each([
    [() => true, /gave true, .* Give "write" or "read"/],
    [() => "hunter2", /gave another string\.$/],
    [() => Promise.reject(new TypeError("hunter2")), /^authorize threw TypeError\.$/],
  ])("a wrong answer or an error lets nobody in, and is not quoted (%#)", async (authorize, message) => {
    const client = behindSignIn({ store: memoryStore(), authorize });
    expect(await statusesWith(client, {})).toEqual([500]);
    expect((await answer(client.get("/health"))).error.message).toMatch(message);
  });

  test("a reader sees everything, and can change nothing", async () => {
    const w = operated();
    await w.attempt();
    const { get, post } = behindSignIn({ store: w.link.store });
    const reader = { "x-role": "read", ...OWN_PAGE };
    for (const path of ["/", "/api/jobs", "/health", "/metrics"]) expect((await get(path, reader)).status).toBe(200);
    for (const path of CHANGES) expect((await post(path, { name: "job" }, reader)).status).toBe(403);
    expect(w.link.calls.filter(({ method }) => method === "swap")).toEqual([]);
  });

  test.each([
    [{}, 200],
    [{ ...OWN_PAGE, cookie: "app=1" }, 200],
    [{ cookie: "app=1" }, 403],
    [{ origin: "https://other.example" }, 403],
    [{ "sec-fetch-site": "same-site" }, 403],
  ])("a writer's change with %j gets %i", async (from, status) => {
    const w = operated();
    const { post } = behindSignIn({ store: w.link.store });
    expect((await post("/api/pause", { name: "job" }, { "x-role": "write", ...from })).status).toBe(status);
    expect((await w.status())?.state).toBe(status === 200 ? "paused" : undefined);
  });

  test("it is given the request and the env, but is not asked about a request that has the token", async () => {
    const authorize = vi.fn(() => "read");
    const handler = adminHandler({ store: memoryStore(), token: TOKEN, authorize });
    const [request, env] = [new Request(`${ORIGIN}/health`), { STAGE: "prod" }];
    await handler(request, env);
    const change = new Request(`${ORIGIN}/api/pause`, { method: "POST", headers: BEARER, body: '{"name":"job"}' });
    expect((await handler(change, env)).status).toBe(200);
    expect(authorize).toHaveBeenCalledOnce();
    expect(authorize.mock.calls[0][0]).toBe(request);
    expect(authorize.mock.calls[0][1]).toBe(env);
  });
});
