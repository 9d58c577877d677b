import { measureBundles, TRIGGERS } from "../../scripts/bundle-size.ts";
import { table } from "../report.ts";

export async function bundles(): Promise<string> {
  const sizes = await measureBundles({ ...TRIGGERS, middy: "guardMiddleware" });
  return table(
    ["Store", "Trigger", "Minified bytes", "Gzipped bytes"],
    sizes.map(({ store, trigger, minifiedBytes, gzippedBytes }) => [store, trigger, minifiedBytes, gzippedBytes]),
  );
}
