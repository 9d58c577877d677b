import { once } from "node:events";
import { promisify } from "node:util";
import zookeeper from "node-zookeeper-client";
import { ConfigError } from "tickguard";
import { zooKeeperStore } from "tickguard/zookeeper";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { freePort } from "../../harness/loopback.ts";
import { startTcpProxy } from "../../harness/proxies/tcp-proxy.ts";
import type { Server } from "../../harness/servers/server.ts";
import { findZooKeeper, startZooKeeper } from "../../harness/servers/zookeeper.ts";
import { listKeys } from "./conforms.ts";
import { behavesOverTcp, failureOf, patientGuard, tick } from "./over-tcp.ts";

function connect(url, options = {}) {
  const client = zookeeper.createClient(url, { spinDelay: 20, sessionTimeout: 60_000, ...options });
  client.connect();
  // A path each keeps the round trips free of clean-up.
  return { client, store: zooKeeperStore(client, { path: `/${url.split(":")[1]}` }), close: () => client.close() };
}

describe.skipIf(!(await findZooKeeper()))("ZooKeeper", () => {
  let server: Server;
  beforeAll(async () => {
    server = await startZooKeeper();
  });
  afterAll(() => server?.stop());

  function open(options = {}, url = server.url) {
    const { client, close } = connect(url, options);
    onTestFinished(close);
    return client;
  }
  const call = (client, method, ...args) => promisify(client[method]).call(client, ...args);
  const row = (rev, deleteAt?: number) => ({ rev, state: "{}", deleteAt });

  behavesOverTcp(() => server, connect, { tripsOfALostSwap: 2 });

  /** `expire` ends the session while the client is cut off, as the server does when one times out. */
  async function openExpirable() {
    let link = await startTcpProxy(server.port, () => undefined, await freePort());
    onTestFinished(() => link.stop());
    const client = open({}, `${server.host}:${link.port}`);
    await once(client, "connected");
    async function expire() {
      const expired = once(client, "expired");
      await link.stop();
      const twin = zookeeper.createClient(server.url, {
        sessionId: client.getSessionId(),
        sessionPassword: client.getSessionPassword(),
      });
      twin.once("connected", () => twin.close()).connect();
      await once(twin, "disconnected");
      link = await startTcpProxy(server.port, () => undefined, link.port);
      await expired;
    }
    return { client, expire };
  }

  test("a lease outlives its holder's session, and a new client records the run", async () => {
    let { client, expire } = await openExpirable();
    const rival = patientGuard(zooKeeperStore(open()));
    const job = { name: "outlives", tick };
    const outcome = await patientGuard(zooKeeperStore(() => client)).run(job, async () => {
      await expire();
      client = open();
      return (await rival.run(job, () => {})).reason;
    });
    expect(outcome).toEqual({ status: "ran", tick, value: "running", lease: "released" });
    expect(await rival.run(job, () => {})).toMatchObject({ reason: "duplicate" });
  });

  test("a client whose session has expired gives a StoreError that says to make a new one", async () => {
    const { client, expire } = await openExpirable();
    await expire();
    const error = await failureOf(zooKeeperStore(client), { storeTimeout: 500 });
    expect(error).toMatchObject({ name: "StoreError", message: expect.stringContaining("make a new one") });
  });

  test("a late swap does nothing to a row that was deleted and made again", async () => {
    const client = open();
    const store = zooKeeperStore(client, { path: "again/" });
    await store.swap("k", undefined, row("first"));
    for (const node of ["k/rev-first", "k"]) await call(client, "remove", `/again/leases/${node}`, -1);
    await store.swap("k", undefined, row("second"));
    expect((await store.swap("k", "first", row("late"))).row.rev).toBe("second");
  });

  test("each fiftieth new row clears the due ones, but not one that is renewed meanwhile", async () => {
    const client = open();
    const store = zooKeeperStore(client, { path: "/sweep" });
    await Promise.all(Array.from({ length: 46 }, (_, at) => store.swap(`old/${at}`, undefined, row("r", 1))));
    await store.swap("later", undefined, row("r", Date.now() + 600_000));
    await store.swap("paused", undefined, row("r"));
    await store.swap("renewed", undefined, row("r", 1));
    expect(await listKeys(store, "")).toHaveLength(49);

    const getData = client.getData.bind(client);
    vi.spyOn(client, "getData").mockImplementation((path, done) => {
      getData(path, done);
      if (path.endsWith("renewed") && !renewal) renewal = store.swap("renewed", "r", row("new"));
    });
    let renewal: Promise<unknown>;
    await store.swap("fiftieth", undefined, row("r"));
    await renewal;
    expect(await listKeys(store, "")).toEqual(["fiftieth", "later", "paused", "renewed"]);
  });

  test("nodes take the given ACLs, and a client without the right is told so", async () => {
    const owner = open();
    owner.addAuthInfo("digest", Buffer.from("shop:hunter2"));
    await once(owner, "connected");
    const options = { path: "/private/jobs", acls: zookeeper.ACL.CREATOR_ALL_ACL };
    expect(await patientGuard(zooKeeperStore(owner, options)).run({ name: "a" }, () => {})).toHaveProperty(
      "lease",
      "released",
    );
    const error = await failureOf(zooKeeperStore(open(), options));
    expect(error).toMatchObject({ kind: "refused", message: expect.stringContaining("addAuthInfo") });
  });

  async function underProtectedParent(parent, permission) {
    const owner = open();
    owner.addAuthInfo("digest", Buffer.from("shop:hunter2"));
    await once(owner, "connected");
    await call(owner, "create", parent, Buffer.alloc(0), [new zookeeper.ACL(permission, new zookeeper.Id("auth", ""))]);
    return { owner, store: zooKeeperStore(owner, { path: `${parent}/jobs` }) };
  }

  test("by default nodes are as protected as their parent", async () => {
    const { owner, store } = await underProtectedParent("/protected", zookeeper.Permission.ALL);
    await store.swap("k", undefined, row("first"));
    // Another process finds the nodes already there.
    await zooKeeperStore(owner, { path: "/protected/jobs" }).swap("k", "first", row("next"));
    const stranger = open();
    for (const node of ["", "/leases", "/leases/k", "/leases/k/rev-next"]) {
      const write = call(stranger, "setData", `/protected/jobs${node}`, Buffer.from("theirs"));
      await expect(write).rejects.toMatchObject({ name: "NO_AUTH" });
    }
  });

  test("a parent whose ACLs the client may not see in full is not copied", async () => {
    const { ALL, ADMIN } = zookeeper.Permission;
    const { owner, store } = await underProtectedParent("/masked", ALL & ~ADMIN);
    expect(await failureOf(store)).toMatchObject({ kind: "refused", message: expect.stringContaining("acls") });
    expect(await call(owner, "getChildren", "/masked")).toEqual([]);
  });

  test("a path in the connection string must exist, and keeps its data", async () => {
    const store = zooKeeperStore(open({}, `${server.url}/chroot`));
    expect(await failureOf(store)).toMatchObject({ kind: "refused", message: expect.stringContaining("Create it") });
    const admin = open();
    await call(admin, "create", "/chroot");
    await call(admin, "create", "/chroot/tickguard", Buffer.from("mine"));
    expect(await patientGuard(store).run({ name: "a" }, () => {})).toMatchObject({ lease: "released" });
    expect(String(await call(admin, "getData", "/chroot/tickguard"))).toBe("mine");
  });

  test("a node that is not tickguard's, or was edited by hand, is left alone", async () => {
    const client = open();
    const store = zooKeeperStore(client, { path: "/foreign" });
    await store.swap("k", undefined, row("r"));
    await call(client, "create", "/foreign/leases/default:job:refused");
    expect(await failureOf(store)).toMatchObject({ kind: "unreadable" });
    expect(await listKeys(store, "")).toEqual(["k"]);
    await call(client, "remove", "/foreign/leases/k/rev-r", -1);
    await expect(store.swap("k", "r", row("next"))).rejects.toMatchObject({ kind: "unreadable" });
  });

  test("a wrong client, path or option is refused at once", () => {
    expect(() => zooKeeperStore(server.url)).toThrow(ConfigError);
    const client = zookeeper.createClient(server.url);
    for (const options of ["/a", { path: "/" }, { path: "/a/../b" }, { path: "a//b" }, { root: "/a" }, { acls: [] }])
      expect(() => zooKeeperStore(client, options)).toThrow(ConfigError);
  });
});
