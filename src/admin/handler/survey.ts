import { parseName } from "../../options/names.ts";
import { adminOn, jobListing } from "../admin.ts";
import { HEALTHS } from "../health/index.ts";
import { type Listing, readPages } from "../listing.ts";
import { isInUse, LOCK_LISTING, type LockStatus, lockStatus } from "../locks.ts";
import type { JobStatus } from "../status.ts";
import type { RequestSettings } from "./context.ts";

export interface Survey<T> {
  items: T[];
  /** False if the store may hold more than was read. */
  complete: boolean;
  asOf: Date;
}

export interface Filter {
  name?: string | undefined;
  key?: string | undefined;
}

// In a table that others share, a page may hold few of our rows or none.
const MIN_PAGES = 50;
const ROWS_A_PAGE = 50;

// Locks come and go, and leave many free rows behind.
const MAX_LOCK_ROWS = 100;

/** Reads little more than `maxRows` rows, in a bounded number of calls. */
async function survey<T>(settings: RequestSettings, listing: Listing<T>, maxRows: number): Promise<Survey<T>> {
  const items: T[] = [];
  let pagesLeft = Math.max(MIN_PAGES, maxRows / ROWS_A_PAGE);
  let [complete, rows, now] = [false, 0, 0];
  for await (const page of readPages(settings, listing)) {
    items.push(...page.items.values());
    rows += page.rowCount;
    complete = page.cursor === undefined && items.length <= maxRows;
    now = page.time.earliest;
    if (rows > maxRows || --pagesLeft <= 0) break;
  }
  return { items: items.slice(0, maxRows), complete, asOf: new Date(now) };
}

export const nameIn = ({ name }: Filter): string | undefined => (name ? parseName(name, "name") : undefined);

const byText = (left = "", right = ""): number => (left < right ? -1 : Number(left > right));

export const worstFirst = (left: JobStatus, right: JobStatus): number =>
  HEALTHS.indexOf(left.health) - HEALTHS.indexOf(right.health) ||
  Number(right.state === "paused") - Number(left.state === "paused") ||
  byText(left.name, right.name) ||
  byText(left.key, right.key);

/** The jobs of the namespace, of one name or of one tenant, with the worst first. */
export async function surveyJobs(settings: RequestSettings, filter: Filter): Promise<Survey<JobStatus>> {
  const { name = "", key } = filter;
  // Read directly, so that a job is found however far into a listing it lies.
  const named = name || key ? await adminOn(settings).status(name, { key: key || undefined }) : undefined;
  if (key) return { items: named ? [named] : [], complete: true, asOf: named?.asOf ?? new Date() };

  const listing = { ...jobListing(settings, nameIn(filter)), onlyTenants: name !== "" };
  const listed = await survey(settings, listing, settings.maxJobs);
  const items = named ? [named, ...listed.items] : listed.items;
  return { ...listed, items: items.sort(worstFirst) };
}

/** The locks that are in use, or the one of that name. */
export async function surveyLocks(
  settings: RequestSettings,
  { name, key }: Filter,
): Promise<Omit<Survey<LockStatus>, "asOf">> {
  if (name) return { items: key ? [] : [await lockStatus(settings, name)].filter(isInUse), complete: true };
  const { items, complete } = await survey(settings, LOCK_LISTING, MAX_LOCK_ROWS);
  return { items: items.sort((left, right) => byText(left.name, right.name)), complete };
}

export const isHealthy = ({ health }: JobStatus): boolean => health === "ok";

const countText = (count: number, thing: string): string => `${count} ${thing}${count === 1 ? "" : "s"}`;

/** In a sentence, which never calls jobs healthy that were not read. */
export function summarize({ items, complete }: Survey<JobStatus>): { healthy: boolean; message: string } {
  const unwell = items.filter((job) => !isHealthy(job)).length;
  const jobs = countText(items.length, "job");
  const healthy = complete && items.length > 0 && unwell === 0;
  if (!complete) {
    const verdict = `${unwell} of the first ${jobs} ${unwell === 1 ? "needs" : "need"} attention`;
    return { healthy, message: `${verdict}, and the rest were not read.` };
  }
  if (items.length === 0) return { healthy, message: "No job was found." };
  if (unwell > 0) return { healthy, message: `${unwell} of ${jobs} ${unwell === 1 ? "needs" : "need"} attention.` };
  return { healthy, message: items.length === 1 ? "The job is healthy." : `All ${jobs} are healthy.` };
}
