import { PrismaPg } from "@prisma/adapter-pg";
import { getPrismaClient } from "@prisma/client/runtime/client";
import manifest from "../../package.json" with { type: "json" };

const COMPILER = "@prisma/client/runtime/query_compiler_fast_bg.postgresql";

// Set up as `prisma generate` would for a schema with no models, which spares the tests its 200 MB of packages.
const PrismaClient = getPrismaClient({
  previewFeatures: [],
  clientVersion: manifest.devDependencies["@prisma/client"],
  activeProvider: "postgresql",
  inlineSchema: 'datasource db {\n  provider = "postgresql"\n}\n',
  runtimeDataModel: { models: {}, enums: {}, types: {} },
  parameterizationSchema: { strings: [], graph: "AAAA" },
  compilerWasm: {
    getRuntime: () => import(`${COMPILER}.mjs`),
    async getQueryCompilerWasmModule() {
      const { wasm } = await import(`${COMPILER}.wasm-base64.mjs`);
      return new WebAssembly.Module(Buffer.from(wasm, "base64"));
    },
    importName: "./query_compiler_fast_bg.js",
  },
});

export const openPrisma = (connectionString, max) =>
  new PrismaClient({ adapter: new PrismaPg({ connectionString, max }) });
