import { describe, expect, test } from "vitest";
import { findProgram } from "../../harness/servers/programs.ts";
import { compilerOptions } from "../nestjs/template.ts";
import { openPage } from "./reader.ts";

const curl = await findProgram({ command: "curl", apt: "curl" });

const STEPS = /^(Start|Write|Add it|Check|Run it)/;
const ERROR = "The mail server is down.";

/** The parts of a project from `nest new` that the page edits or runs. It has no HTTP server, which would need Express. */
const newProject = {
  "package.json": JSON.stringify({ type: "module", scripts: { build: "tsc", "start:prod": "node dist/src/main" } }),
  "tsconfig.json": JSON.stringify({ compilerOptions }),
  "src/app.module.ts": `import { Module } from '@nestjs/common';

@Module({
  imports: [],
})
export class AppModule {}`,
  "src/main.ts": `import { NestFactory } from '@nestjs/core';
import { AppModule } from './app.module.js';

NestFactory.create = NestFactory.createApplicationContext as never;

async function bootstrap() {
  const app = await NestFactory.create(AppModule);
}
await bootstrap();`,
};

async function expectRetryOnAdminPage({ markdown, logs }) {
  await logs(ERROR);
  await logs(/failed.*?"tick":"([^"]+)".*Sent the invoices for \1 on attempt 2/s);

  const [, url, token] = /Open <(.+?)>, sign in with `(.+?)`/.exec(markdown);
  const open = async (path: string) => {
    const response = await fetch(new URL(path, url), { headers: { authorization: `Bearer ${token}` } });
    expect(response.status).toBe(200);
    return response.text();
  };
  // The job logs before its result is recorded, and on Workers the list of jobs is written in the background.
  const shows = (path: string, text: string) => expect.poll(() => open(path), { timeout: 30_000 }).toContain(text);
  await shows("/", "invoices");
  await shows("/?name=invoices", ERROR);
}

/** It is part of the install's tests, so that the package is packed once. */
export function describeStartPages(tarball: () => string) {
  describe("a reader who follows the start page sees a job fail, be retried and show on the admin page", () => {
    const options = { timeout: 180_000 };

    test.skipIf(!curl)("on Workers", options, async () => {
      const reader = await openPage("docs/start/workers.md", tarball());
      await reader.follow(STEPS, { command: /wrangler dev/, ready: /Ready on/ });
      await expectRetryOnAdminPage(reader);
    });

    test("on Lambda", options, async () => {
      const reader = await openPage("docs/start/lambda.md", tarball());
      await reader.follow(STEPS, { command: /node local/, ready: ERROR });
      await expectRetryOnAdminPage(reader);
    });

    test("on Node", options, async () => {
      const reader = await openPage("docs/start/node.md", tarball());
      await reader.follow(STEPS, { command: /node jobs/, ready: ERROR });
      await expectRetryOnAdminPage(reader);
    });

    test("in Nest", options, async () => {
      const reader = await openPage("docs/start/nestjs.md", tarball());
      for (const [file, text] of Object.entries(newProject)) reader.write(file, text);
      await reader.run("npm install @nestjs/common @nestjs/core @types/node typescript");
      await reader.follow(STEPS, { command: /npm run start/, ready: ERROR });
      await expectRetryOnAdminPage(reader);
    });
  });

  test("the README's first job runs in an empty folder", { timeout: 180_000 }, async () => {
    const reader = await openPage("README.md", tarball());
    await reader.follow(/^tickguard$/, { command: /node jobs/, ready: "Sending" });
    await reader.logs(/Sending the invoices for \d{4}-/);
  });
}
