import { build } from "esbuild";
import { type Checkout, RELEASE } from "./checkout.ts";

/** What the tests run of the release. test/release/recorded/code.d.mts names the same. */
const KEPT = {
  tickguard: "createGuard",
  "tickguard/admin": "createAdmin",
  "tickguard/catch-up": "catchUp",
  "tickguard/locks": "createLocks",
  "tickguard/lambda": "guardLambda",
  "tickguard/workers": "guardScheduled",
  "tickguard/testing": "executionContext, lambdaContext, testStore",
  "tickguard/redis": "redisStore",
  "tickguard/dynamodb": "dynamoDbStore",
  "tickguard/drizzle/pg": "* as drizzlePg",
  "tickguard/drizzle/mysql": "* as drizzleMysql",
  "tickguard/drizzle/sqlite": "* as drizzleSqlite",
};

/** The release's own code as one module. Its dependencies stay imports. */
export async function bundle({ folder, entries }: Checkout, outfile: string): Promise<void> {
  const lines = Object.entries(KEPT).map(([entry, names]) => {
    const clause = names.startsWith("*") ? names : `{ ${names} }`;
    return `export ${clause} from "./${entries[entry]}";`;
  });
  await build({
    stdin: { contents: lines.join("\n"), resolveDir: folder },
    outfile,
    bundle: true,
    minify: true,
    // So that a search of the repository does not print all of it.
    lineLimit: 120,
    format: "esm",
    target: "es2022",
    packages: "external",
    banner: { js: `// Commit ${RELEASE}, bundled by \`npm run record-release\`. Do not edit.` },
  });
}
