import { parseTick } from "../../options/tick.ts";
import { unwrapCursor, wrapCursor } from "../cursor.ts";
import { someFailedIds } from "../fan-out.ts";
import { locate } from "../options.ts";
import type { RequestSettings } from "./context.ts";

/** One answer of `/api/failed-ids`. It has a cursor until the last. */
export async function failedIdsPage(settings: RequestSettings, query: Record<string, string | undefined>) {
  const { job } = locate(settings, query.name ?? "", { key: query.key }, {});
  const from = (await unwrapCursor(query.cursor))?.split(" ");
  const { ids, pages } = await someFailedIds(settings, job, parseTick(query.tick, "tick"), from);
  return { ids, cursor: await wrapCursor(pages.join(" ") || undefined) };
}
