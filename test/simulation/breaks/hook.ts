import { registerHooks } from "node:module";
import { URL } from "node:url";

/** The export that the hook adds to each module. It has a getter and a setter for each of the module's top-level names. */
export const DECLARED = "declaredForBreaks";

const SOURCE = new URL("../../../src/", import.meta.url).href;

/** An import follows the variable that it names, so one assignment inside the module reaches every caller. */
function withAccessors(source: string): string {
  const assignable = source.replaceAll(/^(export )?const /gm, "$1let ");
  const declarations = assignable.matchAll(/^(?:export )?(?:let|(?:async )?function\*?) (\w+)/gm);
  const names = new Set(Array.from(declarations, ([, name]) => name));
  const accessors = Array.from(names, (name) => `get ${name}() { return ${name}; }, set ${name}($) { ${name} = $; }`);
  return `${assignable}\nexport const ${DECLARED} = { ${accessors.join(", ")} };\n`;
}

/** Makes the functions of src/ replaceable. Call it before any of them is imported. */
export function registerBreakHook(): void {
  registerHooks({
    load(url, context, nextLoad) {
      const loaded = nextLoad(url, context);
      const isOurs = url.startsWith(SOURCE) && url.endsWith(".ts");
      return isOurs ? { ...loaded, source: withAccessors(String(loaded.source)) } : loaded;
    },
  });
}
