import { registerHooks } from "node:module";
import { URL } from "node:url";

/** The export that the hook adds to each module. It holds a setter for each name that the module declares and exports. */
export const SETTERS = "settersForBreaks";

const SOURCE = new URL("../../../src/", import.meta.url).href;

/** An import follows the variable that it names, so one assignment inside the module reaches every caller. */
function withSetters(source: string): string {
  const assignable = source.replaceAll(/^export const /gm, "export let ");
  const declarations = assignable.matchAll(/^export (?:let|(?:async )?function\*?) (\w+)/gm);
  const names = new Set(Array.from(declarations, ([, name]) => name));
  const setters = Array.from(names, (name) => `${name}: (replacement) => { ${name} = replacement; }`);
  return `${assignable}\nexport const ${SETTERS} = { ${setters.join(", ")} };\n`;
}

/** Makes the functions of src/ replaceable. Call it before any of them is imported. */
export function registerBreakHook(): void {
  registerHooks({
    load(url, context, nextLoad) {
      const loaded = nextLoad(url, context);
      const isOurs = url.startsWith(SOURCE) && url.endsWith(".ts");
      return isOurs ? { ...loaded, source: withSetters(String(loaded.source)) } : loaded;
    },
  });
}
