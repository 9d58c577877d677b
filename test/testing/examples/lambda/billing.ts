// The handler is made in a function, so that a test can give it another store.

import type { Run, Store } from "tickguard";
import { guardLambda } from "tickguard/lambda";

export const createHandler = (store: Store, bill: (run: Run) => Promise<unknown>) =>
  guardLambda({ name: "billing", store }, (_event, _context, run) => bill(run));
