import { measureBundles, TRIGGERS } from "../../scripts/bundle-size.ts";
import { table } from "../report.ts";

export async function bundles(): Promise<string> {
  const triggers = { ...TRIGGERS, middy: "guardMiddleware" };
  const byStore = Map.groupBy(await measureBundles(triggers), ({ store }) => store);
  const rows = Array.from(byStore, ([store, sizes]) => [store, ...sizes.map(({ gzippedBytes }) => gzippedBytes)]);
  return table(["Store", ...Object.keys(triggers)], rows);
}
