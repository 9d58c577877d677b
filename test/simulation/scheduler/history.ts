// What jobs, operators and the receiver of alerts saw, at true times. Nothing here comes from a row's state.

import type { JobStatus, TickStatus } from "../../../src/admin/index.ts";
import type { Alert } from "../../../src/scheduler/index.ts";
import { isRecorded, type JobHistory, type SeenRun } from "../jobs/history.ts";
import { type Deploy, type DueTicks, dueTicks } from "../oracle/due-ticks.ts";
import type { Traffic } from "../world/network.ts";
import type { ProcessRecord } from "../world/process.ts";
import { mayDropTicks, type SchedulerPlan, type Version } from "./plan.ts";

/** A process that reaches the job's row. Its traffic leaves out all other rows. */
export interface Actor {
  name: string;
  process: ProcessRecord;
  traffic: Traffic;
  /** What passed between the process and the other rows: pages, and other jobs. */
  otherTraffic: Traffic[];
  calledAt: number;
  settledAt?: number;
}

/** One wake-up, one call of a guard, or the whole life of a replica. */
export interface Waker extends Actor {
  version: Version;
  /** What it made known to its caller: its error, or the alerts in its report or its 500. */
  said?: string;
  /** The time for which the platform scheduled it, where the platform tells that. */
  minute?: number | undefined;
}

export type Verb = "trigger" | "backfill" | "resolve" | "remove" | "pause" | "resume" | "release" | "sendAlerts";

export interface Action extends Actor {
  verb: Verb;
  /** A trigger with none asks for an extra run. */
  span?: { from: number; to: number };
  force?: boolean;
  fence?: number;
  isAcknowledged?: boolean;
}

/** A call of `onAlert`, or with none, an alert in the log. */
export interface SeenAlert {
  type: Alert["type"];
  count: number | undefined;
  message: string;
  sender: Actor;
  at: number;
  /** Otherwise the receiver was down. */
  isDelivered: boolean;
  /** Of one that was not delivered: whether the job's health was `ok` just then. */
  wasWell?: boolean;
}

/** What an operator would be shown at one instant. */
export interface Look {
  at: number;
  status: JobStatus | undefined;
  /** Newest first. */
  ticks: TickStatus[];
  /** What a dry run of a backfill says from that tick on, or the reason for which it is refused. */
  backfill?: { from: number; counts: { run: number; done: number; unknown: number } | string };
}

/** A call of a fan-out's `work`. */
export interface Item {
  run: SeenRun;
  id: string;
  key: string;
  isDone: boolean;
}

export interface SchedulerHistory extends JobHistory {
  plan: SchedulerPlan;
  wakers: Waker[];
  /** The writes after which the job had another schedule than before. One that `isFirst` made the job. */
  deploys: (Deploy & { isFirst: boolean })[];
  /** The calls of the guard that had the job before the scheduler. */
  deliveries: { tick: number; traffic: Traffic }[];
  actions: Action[];
  alerts: SeenAlert[];
  /** The `gave-up` warnings. The write behind each was made after that time. */
  giveUps: { tick: number; after: number }[];
  items: Item[];
  looks: Look[];
  /** The first tick after the faults have healed and the backlog is gone. */
  lastTick: number;
  /** Once that tick has had its wake-up, and an alert that had to wait has had another. */
  end: Look;
}

export const runsOf = ({ runs }: SchedulerHistory, tick: number): SeenRun[] => runs.filter((run) => run.tick === tick);

/** Its success was on record by then, for certain. */
export const hasSucceeded = (run: SeenRun, by = Infinity): boolean =>
  run.commits.some((at) => at <= by) ||
  (run.ending === "returned" && isRecorded(run) && (run.call.finished?.at ?? by) <= by);

/** Its process wrote after the job had returned. It may not have heard back, or only once the job had been removed. */
export function mayHaveSucceeded(history: SchedulerHistory, run: SeenRun, by = Infinity): boolean {
  if (history.plan.work === "commit") return run.commits.some((at) => at <= by);
  const { ending, endedAt = Infinity, call } = run;
  const wasRefused = call.finished?.lease === "lost" && !wasRemoved(history, endedAt, call.finished.at);
  return ending === "returned" && !wasRefused && wrote(call, endedAt, by);
}

export const wrote = ({ traffic }: { traffic: Traffic }, from = -Infinity, until = Infinity): boolean =>
  traffic.writes.some((at) => from <= at && at <= until);

/** It came to its end, and met no fault. */
export const isUntroubled = ({ process, traffic, otherTraffic, settledAt }: Actor): boolean =>
  settledAt !== undefined && !process.freeze && [traffic, ...otherTraffic].every(({ faults }) => faults.length === 0);

/** Whether the action is about this tick. An extra run's tick is the second in which it was asked for. */
export function names({ verb, span, calledAt, traffic }: Action, tick: number): boolean {
  if (span) return span.from <= tick && tick <= span.to;
  return verb !== "trigger" || traffic.writes.some((at) => calledAt - 2000 < tick && tick < at + 100);
}

/** The actions of these kinds on this tick that took effect in that time. */
export const actionsOn = (
  { actions }: SchedulerHistory,
  tick: number,
  verbs: Verb[],
  from?: number,
  until?: number,
): Action[] =>
  actions.filter((action) => verbs.includes(action.verb) && names(action, tick) && wrote(action, from, until));

export const wasRemoved = ({ actions }: Pick<SchedulerHistory, "actions">, from?: number, until?: number): boolean =>
  actions.some((action) => action.verb === "remove" && wrote(action, from, until));

export const wasRequested = (history: SchedulerHistory, tick: number, from?: number, until?: number): boolean =>
  actionsOn(history, tick, ["trigger", "backfill"], from, until).length > 0;

/** Whether an operator has let the tick run again in that time, whatever had become of it. */
export const wasForced = (history: SchedulerHistory, tick: number, from?: number, until?: number): boolean =>
  wasRemoved(history, from, until) ||
  actionsOn(history, tick, ["trigger", "backfill"], from, until).some(({ force }) => force);

/** The ticks of the job as it stood at that time, up to `until`. A job that was removed has none until it is made again. */
export function dueAt(history: SchedulerHistory, at: number, until = at): DueTicks {
  const landed = history.deploys.filter((deploy) => deploy.at <= at);
  const life = landed.slice(landed.findLastIndex(({ isFirst }) => isFirst));
  const isGone = wasRemoved(history, (life.at(-1)?.at ?? 0) + 1, at);
  return dueTicks(isGone ? [] : life, until, !mayDropTicks(history.plan));
}

export const shownOf = ({ ticks }: Look, tick: number): TickStatus | undefined =>
  ticks.find((each) => each.tick.getTime() === tick);

/** Whether it is shown as given up, or as dropped for its age. */
export const isGivenUp = ({ reason }: TickStatus): boolean => reason === "exhausted" || reason === "too-old";
