import manifest from "../package.json" with { type: "json" };

const targets: Record<string, string | { default: string }> = manifest.exports;

/**
 * The source file behind each import, read from the exports in package.json.
 * To add an entry, copy one there. The build, the types and the tests follow.
 */
export const entries: Record<string, string> = Object.fromEntries(
  Object.entries(targets).flatMap(([subpath, target]) => {
    const built = typeof target === "string" ? target : target.default;
    const [, file] = /^\.\/dist\/(.*)\.js$/.exec(built) ?? [];
    return file ? [[subpath.replace(".", manifest.name), `src/${file}.ts`]] : [];
  }),
);
