// One replica of a Nest application. It tells its parent of each run.

import { once } from "node:events";
import { Inject, Injectable, Module, type OnModuleDestroy } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import { Redis } from "ioredis";
import type { Run } from "tickguard";
import { Scheduled, TickguardModule } from "tickguard/nestjs";
import { redisStore } from "tickguard/redis";

@Injectable()
export class Cache implements OnModuleDestroy {
  readonly client = new Redis(process.argv[2] ?? "");

  onModuleDestroy() {
    this.client.disconnect();
  }
}

@Module({ providers: [Cache], exports: [Cache] })
export class CacheModule {}

@Injectable()
export class Billing {
  @Inject() private readonly cache: Cache;

  @Scheduled("* * * * * *", { missedTicks: "every", heartbeat: "2s", backoff: 0 })
  async charge(run: Run) {
    // The parent answers, or ends this process in the middle of the run.
    process.send?.({ tick: run.tick?.getTime() });
    await once(process, "message", { signal: run.signal });
    await this.cache.client.rpush("charged", String(run.tick?.getTime()));
  }
}

@Module({
  imports: [
    CacheModule,
    TickguardModule.forRootAsync({
      imports: [CacheModule],
      inject: [Cache],
      useFactory: ({ client }: Cache) => ({ store: redisStore(client) }),
    }),
  ],
  providers: [Billing],
})
export class AppModule {}

async function bootstrap() {
  const app = await NestFactory.createApplicationContext(AppModule);
  app.enableShutdownHooks();
  process.once("SIGTERM", () => process.send?.("stopping"));
  process.send?.("ready");
}
void bootstrap();
