import { MongoClient } from "mongodb";
import { onTestFinished } from "vitest";

/**
 * A batch of writes has a quarter of a second, after which it rightly settles nothing. Until the test ends, the server
 * ignores that limit, so that what a batch settles does not depend on the speed of the machine.
 */
export async function liftTimeLimits({ url }) {
  const client = new MongoClient(url);
  const setMode = (mode) => client.db("admin").command({ configureFailPoint: "maxTimeNeverTimeOut", mode });
  onTestFinished(async () => void (await setMode("off").finally(() => client.close())));
  await setMode("alwaysOn");
}
