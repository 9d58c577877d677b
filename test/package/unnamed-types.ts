import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { entries } from "../../scripts/entries.ts";

const root = join(import.meta.dirname, "../..");

const COMMENTS_AND_LITERALS = /\/\*[\s\S]*?\*\/|\/\/.*|"(?!\.)[^"\n]*"/g;
const DECLARATION = /^(?:export )?(?:declare )?(?:abstract )?(interface|type|class|function|const) (\w+)/;
const IMPORT = /^import (?:type )?\{(.*)\} from "(\.[^"]*)\.js"/;

/** What the names in a built declaration file stand for: a declaration there, or a name in another file. */
function readScope(file) {
  const scope = new Map();
  const exported = [];
  const text = readFileSync(file, "utf8").replace(COMMENTS_AND_LITERALS, "");
  for (const statement of text.split(/\n(?=[a-z])/)) {
    const [, kind, name] = DECLARATION.exec(statement) ?? [];
    const [, names = "", from] = IMPORT.exec(statement) ?? [];
    if (name) scope.set(name, { name, kind, file, text: `${scope.get(name)?.text ?? ""}${statement}` });
    if (name && statement.startsWith("export")) exported.push(name);
    for (const [, theirs, ours = theirs] of names.matchAll(/(\w+)(?: as ([\w$]+))?/g)) {
      scope.set(ours, { name: theirs, from: join(dirname(file), `${from}.d.ts`) });
    }
    const [, list = ""] = /^export (?:type )?\{(.*)\}/.exec(statement) ?? [];
    exported.push(...[...list.matchAll(/(?:type )?([\w$]+)(?: as \w+)?/g)].map(([, local]) => local));
  }
  return { scope, exported };
}

const scopes = new Map();

function scopeOf(file) {
  if (!scopes.has(file)) scopes.set(file, readScope(file));
  return scopes.get(file);
}

function resolve(file, name) {
  const found = scopeOf(file).scope.get(name);
  return found?.from ? resolve(found.from, found.name) : found;
}

const typesIn = (text, file) =>
  [...text.matchAll(/\b[A-Z][\w$]*/g)]
    .map(([name]) => resolve(file, name))
    .filter((found) => found && !["function", "const"].includes(found.kind));

/** TypeScript writes out a private alias in full. */
const isSpelledOut = ({ kind, text }) => kind === "type" && !text.startsWith("export");

/** The types that a public signature mentions and that no entry exports. A base only lends its members. */
export function findUnnamedTypes() {
  const files = Object.values(entries).map((source) => join(root, source.replace(/^src\/(.*)\.ts$/, "dist/$1.d.ts")));
  const named = new Set(files.flatMap((file) => scopeOf(file).exported.map((name) => resolve(file, name))));
  named.delete(undefined);

  const unnamed = new Set();
  const reached = new Set(named);
  for (const { name, kind, file, text } of reached) {
    const members = kind === "interface" ? text.slice(text.indexOf("{")) : text;
    for (const type of typesIn(text, file)) reached.add(type);
    for (const type of typesIn(members, file)) {
      if (!named.has(type) && !isSpelledOut(type) && type.name !== name) unnamed.add(`${type.name} in ${name}`);
    }
  }
  return { named: [...named].map(({ name }) => name), unnamed: [...unnamed] };
}
