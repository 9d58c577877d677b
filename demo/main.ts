import { parseArgs } from "node:util";
import { startLambda } from "./platforms/lambda.ts";
import { startWorkers } from "./platforms/workers.ts";
import { play, type Site } from "./play.ts";
import { serveDemo } from "./serve.ts";
import { startWarehouse, UNITS_A_RUN } from "./warehouse.ts";

const { serve } = parseArgs({ options: { serve: { type: "boolean" } } }).values;

console.log(
  `A job deducts ${UNITS_A_RUN} from the stock at each tick. Rows name a tick by its scheduled time, in UTC.`,
);

// Everything runs until this module ends, so more can follow the scenes.
await using running = new AsyncDisposableStack();

const sites: Site[] = [];
for (const start of [startWorkers, startLambda]) {
  const warehouse = running.adopt(await startWarehouse(), ({ stop }) => stop());
  const platform = running.adopt(await start(warehouse.url), ({ stop }) => stop());
  sites.push({ platform, warehouse });
}

const isRight = await play(sites);
console.log(isRight ? "\nWith tickguard, the work was done once in every scene." : "\nA scene went wrong.");
process.exitCode = isRight ? 0 : 1;

const store = sites.find(({ platform }) => platform.store)?.platform.store;
if (serve && store) {
  const { url, token } = running.adopt(await serveDemo(store), ({ stop }) => stop());
  console.log(`\nMore jobs now run on the local DynamoDB. Ctrl-C stops them.\n\n   Page:  ${url}\n   Token: ${token}`);
  await new Promise((resolve) => process.on("SIGINT", resolve).on("SIGTERM", resolve));
}
