import fc from "fast-check";
import { expect, test } from "vitest";
import { ticksOf } from "../../src/schedules/ticks.ts";
import { check } from "../properties/check.ts";

const STEP = 15 * 60_000;
const DAY = 96 * STEP;

// Changes at midnight, by half an hour, by two hours, and in a zone that is 45 minutes off the hour.
const CHANGES = [
  ["America/New_York", "2026-03-08", "2026-11-01"],
  ["America/Havana", "2026-03-08", "2026-11-01"],
  ["America/Santiago", "2026-04-05", "2026-09-06"],
  ["Australia/Lord_Howe", "2026-04-04", "2026-10-03"],
  ["Antarctica/Troll", "2026-03-29", "2026-10-25"],
  ["Pacific/Chatham", "2026-04-04", "2026-09-26"],
].flatMap(([timeZone, ...days]) => days.map((day) => [timeZone, day]));

/** What a cron daemon does: it looks at the clock again and again, and remembers how far it has come. */
function watchClock(readings, matches, fixedTimes) {
  let reached = readings[0].wall - STEP;
  const due = readings.filter(({ wall }) => {
    let isDue = !fixedTimes && matches(wall);
    while (fixedTimes && reached < wall) {
      reached += STEP;
      isDue ||= matches(reached);
    }
    return isDue;
  });
  return due.map(({ time }) => time);
}

/** The zone's clock at each quarter of an hour, for five days either side of `day`, both ends included. */
function readingsAround(timeZone, day) {
  const format = new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" });
  return Array.from({ length: 10 * 96 + 1 }, (_, index) => {
    const time = Date.parse(day) - 5 * DAY + index * STEP;
    return { time, wall: Date.parse(`${format.format(time)}Z`) };
  });
}

function fieldsOf(wall) {
  const date = new Date(wall);
  return [date.getUTCMinutes(), date.getUTCHours(), date.getUTCDay()];
}

/** Asks for the ticks before and after each of `moments`. A field that is left out matches every reading. */
function expectTicksOfDaemon(timeZone, readings, fields, moments) {
  const [minutes, hours, weekdays] = fields;
  const cron = `${minutes ?? "*/15"} ${hours ?? "*"} * * ${weekdays ?? "*"}`;
  const matches = (wall) => fieldsOf(wall).every((value, index) => fields[index]?.includes(value) ?? true);
  const due = watchClock(readings, matches, Boolean(minutes && hours));
  const { next, latest } = ticksOf({ cron, timeZone });
  for (const now of moments) {
    const [before, after] = [due.findLast((tick) => tick <= now), due.find((tick) => tick > now)];
    const asked = `"${cron}" at ${new Date(now).toISOString()}`;
    if (before) expect(latest(now), asked).toBe(before);
    if (after) expect(next(now), asked).toBe(after);
  }
}

test.each(CHANGES)(
  "in %s around %s, random schedules are due when a daemon that watches the clock fires",
  (timeZone, day) => {
    const readings = readingsAround(timeZone, day);
    const some = (...values) => fc.option(fc.subarray(values, { minLength: 1 }), { nil: undefined });
    const fields = fc.tuple(some(0, 15, 30, 45), some(0, 1, 2, 3, 4, 23), some(0, 1, 6));
    const offsets = fc.oneof(fc.nat(10 * DAY), fc.integer({ min: 5 * DAY, max: 6 * DAY }));

    check(
      fc.property(fields, offsets, (chosen, offset) => {
        expectTicksOfDaemon(timeZone, readings, chosen, [readings[0].time + offset]);
      }),
    );
  },
);

test.each(CHANGES)(
  "in %s around %s, a weekly tick in the hour that changes is the same from every moment of the days around it",
  (timeZone, day) => {
    const readings = readingsAround(timeZone, day);
    const change = readings.findIndex(({ wall }, index) => index > 0 && wall !== readings[index - 1].wall + STEP);
    // The second quarter of an hour that comes twice, or is jumped over.
    const wall = Math.min(readings[change].wall, readings[change - 1].wall + STEP) + STEP;
    const weekly = fieldsOf(wall).map((value) => [value]);
    const moments = readings.map(({ time }) => time);

    expectTicksOfDaemon(timeZone, readings, weekly, moments);
  },
);
