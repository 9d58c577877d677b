import { backends } from "./backends.ts";
import { type Subject, tickguardOn } from "./subject.ts";

export const subjects: Subject[] = backends.map(tickguardOn);
