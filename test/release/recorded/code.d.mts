// Today's types stand in for those of the release, which they include.
export { createAdmin } from "../../../src/admin/index.ts";
export { createGuard } from "../../../src/index.ts";
export { catchUp } from "../../../src/jobs/catch-up.ts";
export { createLocks } from "../../../src/locks/index.ts";
export * as drizzleMysql from "../../../src/stores/drizzle/mysql.ts";
export * as drizzlePg from "../../../src/stores/drizzle/pg.ts";
export * as drizzleSqlite from "../../../src/stores/drizzle/sqlite.ts";
export { dynamoDbStore } from "../../../src/stores/dynamodb/index.ts";
export { redisStore } from "../../../src/stores/redis.ts";
export { executionContext, lambdaContext, testStore } from "../../../src/testing/index.ts";
export { guardLambda } from "../../../src/triggers/lambda/index.ts";
export { guardScheduled } from "../../../src/triggers/workers/index.ts";
