import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { listen } from "../../harness/loopback.ts";
import { jsonPrinter } from "../../src/cli/printer.ts";
import { onCall, terminal } from "./terminal.ts";

test.each([[[0]], [[1]], [[0, 1, 0]], [[100, 101, 250]]])("parts of %j items make one JSON value", async (sizes) => {
  const written = [];
  const printer = jsonPrinter((text) => written.push(text));
  const parts = sizes.map((length, part) => Array.from({ length }, (_, id) => ({ part, id, text: "{\n\u2028$&" })));
  for (const items of parts) await printer.part({ field: "jobs", items, lines: [] });
  await printer.end({ json: { healthy: true }, lines: [] });
  expect(JSON.parse(written.join("\n"))).toEqual({ jobs: parts.flat(), healthy: true });
});

test("status --json prints jobs before it has read them all, and a failure then is not called healthy", async () => {
  const [job] = (await (await onCall()).cli("status billing --key globex --json")).json.jobs;
  const jobs = Array.from({ length: 10_001 }, (_, key) => ({ ...job, runs: [], key: String(key) }));
  const handler = await listen(
    createServer(({ url }, response) => {
      if (url.includes("cursor")) response.writeHead(502).end();
      else response.end(JSON.stringify({ jobs, cursor: "more" }));
    }),
  );
  onTestFinished(handler.stop);
  const { code, json } = await terminal({ TICKGUARD_URL: handler.url, TICKGUARD_TOKEN: "any" })("status --json");
  expect([code, json.jobs.length, Object.keys(json)]).toEqual([1, 10_000, ["jobs", "error"]]);
});
