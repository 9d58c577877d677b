import { html } from "hono/html";
import type { LockHolder } from "../../locks/operate.ts";
import type { LockStatus } from "../locks.ts";
import { actionButton, fact, type Html, relativeTime } from "./parts.ts";

function holderRow(name: string, { holder, fence, startedAt, expiresAt }: LockHolder, asOf: Date): Html {
  const facts = [
    fact("Holder", holder),
    fact("Taken", relativeTime(startedAt, asOf)),
    fact("Lease ends", relativeTime(expiresAt, asOf)),
    fact("Fence", html`<code>${fence}</code>`),
  ];
  const button = actionButton({
    label: "Release",
    subject: `the lock "${name}" from ${holder}`,
    effect: "The next in line may take it. The holder's code is not stopped: if it is still alive, two can be inside.",
    isRisky: true,
    fields: { action: "release-lock", name, fence },
  });
  return html`<div class="holder"><dl>${facts}</dl>${button}</div>`;
}

export function lockCard(lock: LockStatus, asOf: Date): Html {
  const { name, state, explanation, mode, permits, holders, waiters } = lock;
  const tone = state === "unknown" ? state : "running";
  const facts = [
    fact("Mode", mode),
    fact("Permits", permits > 1 ? `${holders.length} of ${permits} taken` : undefined),
    fact("In the queue", waiters.map(({ holder }) => holder).join(", ")),
  ];
  return html`<li class="card lock ${tone}" data-search="${["lock", name, state, ...holders.map(({ holder }) => holder)].join(" ")}">
<h3><span class="badge">${state}</span> <bdi>${name}</bdi></h3>${explanation && html`<p>${explanation}</p>`}<dl>${facts}</dl>
${holders.map((holder) => holderRow(name, holder, asOf))}</li>`;
}
