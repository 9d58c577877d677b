import { once } from "node:events";
import { createServer } from "node:net";
import { createGuard, StoreError } from "tickguard";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { freePort, LOOPBACK } from "../../harness/loopback.ts";
import { startTcpProxy } from "../../harness/proxies/tcp-proxy.ts";
import { RACE_ROUNDS } from "../support/race-rounds.ts";
import { conforms, inTurn } from "./conforms.ts";

export const tick = new Date("2026-01-05T12:00:00Z");

// Within the 50 ms by which an estimate of the store's time may be late.
const QUICK_TRIP_MS = 45;

export const patientGuard = (store, options = {}) => createGuard({ store, storeTimeout: "40s", ...options });

export const failureOf = (store, options = {}) =>
  patientGuard(store, options)
    .run({ name: "refused" }, () => expect.unreachable())
    .catch((error) => error);

/** What each store that keeps a connection must do. `connect` takes a URL and gives `{ store, close }`. */
export function behavesOverTcp(server, connect, { tripsOfALostSwap = 1, ...options } = {}) {
  let rivals = [];
  let nextRival = () => {};
  beforeAll(() => {
    rivals = Array.from({ length: 8 }, () => connect(server().url));
    nextRival = inTurn(rivals);
  });
  afterAll(() => Promise.all(rivals.map(({ close }) => close())));

  function storeAt(port) {
    const { store, close } = connect(server().url.replace(`:${server().port}`, `:${port}`));
    onTestFinished(close);
    return store;
  }
  async function proxied(onTrip) {
    const proxy = await startTcpProxy(server().port, onTrip);
    onTestFinished(proxy.stop);
    const store = storeAt(proxy.port);
    // Logging in takes trips of its own.
    await patientGuard(store).run({ name: crypto.randomUUID() }, () => {});
    return store;
  }

  conforms("conformance", () => nextRival().store, options);

  test("a first run is three round trips, a later one two, and a skip one", async () => {
    const trips = vi.fn();
    const store = await proxied(trips);
    const count = async (call) => {
      trips.mockClear();
      await call();
      return trips.mock.calls.length;
    };
    const run = (time) => () => patientGuard(store).run({ name, tick: time }, () => {});
    const name = crypto.randomUUID();
    // A later run estimates the store's time from the last reply. After a slow one it rightly takes a trip more.
    async function skipsUntilOneIsQuick() {
      const counts = new Set();
      for (let tookMs = Infinity; tookMs > QUICK_TRIP_MS; ) {
        const startedAt = performance.now();
        counts.add(await count(run(tick)));
        tookMs = performance.now() - startedAt;
      }
      return [...counts];
    }
    expect({
      firstRun: await count(run(tick)),
      skips: await skipsUntilOneIsQuick(),
      laterRun: await count(run(+tick + 60_000)),
      lostSwap: await count(() => store.swap(`default/job/${name}`, "old", { rev: "new", state: "{}" })),
    }).toEqual({ firstRun: 3, skips: [1], laterRun: 2, lostSwap: tripsOfALostSwap });
  });

  test("a tick that reaches eight clients at once runs once", async () => {
    const name = crypto.randomUUID();
    for (let round = 0; round < RACE_ROUNDS / 8; round++) {
      const job = vi.fn();
      // Every other round races for a new row.
      const options = { name, key: round >> 1, tick: +tick + round * 60_000 };
      await Promise.all(rivals.map(({ store }) => patientGuard(store).run(options, job)));
      expect(job).toHaveBeenCalledOnce();
    }
  });

  test.for([
    ["acquire", 2],
    ["release", 3],
  ])("a lost reply to the %s still gives one run, recorded once", async ([, nth]) => {
    let tripsLeft = Infinity;
    const guard = patientGuard(await proxied(() => (--tripsLeft === 0 ? "drop-reply" : undefined)));
    tripsLeft = nth;
    const options = { name: crypto.randomUUID(), tick, maxAttempts: 1 };
    expect(await guard.run(options, (run) => run.attempt)).toEqual({
      status: "ran",
      tick,
      value: 1,
      lease: "released",
    });
    expect(tripsLeft).toBeLessThan(0);
    expect(await guard.run(options, () => {})).toMatchObject({ reason: "duplicate" });
  });

  test.for(["is down", "never answers"])("a server that %s gives a StoreError within storeTimeout", async (how) => {
    const port = await freePort();
    const store = storeAt(port);
    if (how === "never answers") {
      const sockets = [];
      const silent = createServer((socket) => sockets.push(socket.on("error", () => {})));
      await once(silent.listen(port, LOOPBACK), "listening");
      onTestFinished(() => {
        silent.close();
        for (const socket of sockets) socket.destroy();
      });
    }
    const startedAt = performance.now();
    const error = await failureOf(store, { storeTimeout: 150 });
    // Left alone, each client would wait for ten seconds or more on a silent server.
    expect(performance.now() - startedAt).toBeLessThan(4000);
    expect(error).toBeInstanceOf(StoreError);
    expect(error).toMatchObject({ kind: "unavailable", message: expect.stringContaining("storeTimeout") });
  });
}
