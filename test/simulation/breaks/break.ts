import { SETTERS } from "./hook.ts";

/** A fault that is put into the loaded code on purpose. The files themselves are never changed. */
export interface Break {
  name: string;
  /** The checker that must notice. */
  caughtBy: string;
  /** Puts the fault in, and gives the function that takes it out again. */
  apply(): () => void;
}

interface Hooked {
  [SETTERS]?: Record<string, (replacement: unknown) => void>;
}

/**
 * Replaces a function that a module of src/ exports, for every caller, also those inside the module.
 * `replacement` is given the original, so it may wrap it.
 */
export function replace<Module extends object, Rule extends keyof Module & string>(
  module: Module,
  rule: Rule,
  replacement: (original: Module[Rule]) => Module[Rule],
): Break["apply"] {
  return () => {
    const setters = (module as Hooked)[SETTERS];
    if (!setters) throw new Error(`The module of "${rule}" is not in src/, or was loaded before the hook.`);
    const original = module[rule];
    const set = setters[rule];
    if (!set || typeof original !== "function") {
      throw new Error(`The module declares no function "${rule}". It declares ${Object.keys(setters).join(", ")}.`);
    }
    set(replacement(original));
    return () => set(original);
  };
}
