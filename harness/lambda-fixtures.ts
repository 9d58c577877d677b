import { contextOn, ruleEvent as ruleEventAt } from "../src/testing/lambda.ts";
import { NOON } from "./fake-time.ts";

/** What an EventBridge rule sends. */
export const ruleEvent = (time = NOON) => ruleEventAt(time);

/** A context whose time runs out `timeoutMs` from now on the given clock. */
export const lambdaContext = contextOn;
