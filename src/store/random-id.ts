// Drawing random bytes costs the same for one id as for many. But clones of a process's snapshot would share the ids
// that it had drawn ahead. So they are dropped before the process next waits for anything, and once the clock moves.

const ID_BYTES = 9;
const ID_LENGTH = 12;
const IDS_A_DRAW = 32;

const bytes = /* @__PURE__ */ new Uint8Array(ID_BYTES * IDS_A_DRAW);
let unused = "";
let drawnAt = 0;

function dropUnused(): void {
  unused = "";
}

export function randomId(): string {
  const now = Date.now();
  if (!unused || now !== drawnAt) {
    unused = btoa(Reflect.apply(String.fromCharCode, undefined, crypto.getRandomValues(bytes)));
    drawnAt = now;
    // Node's tick comes when no microtask is left, so one draw serves all the callers of a batch.
    (globalThis.process?.nextTick ?? queueMicrotask)(dropUnused);
  }
  const id = unused.slice(0, ID_LENGTH);
  unused = unused.slice(ID_LENGTH);
  return id;
}
