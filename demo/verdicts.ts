// What a scene comes to, by the warehouse's own books.

import { styleText } from "node:util";
import { OPENING_STOCK, UNITS_A_RUN, type Warehouse } from "./warehouse.ts";

export interface Verdict {
  isRight: boolean;
  text: string;
}

const wrong = (text: string): Verdict => ({ isRight: false, text: styleText("red", text) });

export const deducted =
  (times: number) =>
  (warehouse: Warehouse): Verdict => {
    const expected = OPENING_STOCK - times * UNITS_A_RUN;
    const stock = warehouse.stock();
    const deductions = (OPENING_STOCK - stock) / UNITS_A_RUN;
    const summary = `stock ${OPENING_STOCK} → ${stock}, deducted ${deductions === 1 ? "once" : `${deductions} times`}`;
    if (stock !== expected) return wrong(`${summary}. WRONG: it should be ${expected}`);
    return { isRight: true, text: styleText(deductions === 1 ? "green" : "yellow", summary) };
  };

export const chargedOnce =
  (tenants: string[]) =>
  (warehouse: Warehouse): Verdict => {
    const entries = warehouse.entries();
    const charged = entries.flatMap((entry) => (entry.type === "charged" ? entry.tenant : []));
    const amiss = tenants.filter((tenant) => charged.filter((each) => each === tenant).length !== 1);
    if (amiss.length > 0) return wrong(`WRONG: ${amiss.length} of ${tenants.length} tenants were not charged once`);
    const repeats = entries.filter(({ type }) => type === "repeated").length;
    const summary = `${tenants.length} tenants, each charged once; ${repeats} repeats dropped by idempotency key`;
    return { isRight: true, text: styleText("green", summary) };
  };
