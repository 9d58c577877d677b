import type { Store } from "../lease/store.ts";

/** Where the jobs' rows are, for one `Env`. */
export interface Site {
  env: unknown;
  store: Store;
  namespace: string;
}
