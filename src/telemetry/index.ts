export { type CloudWatchOptions, cloudWatchMetrics } from "./cloudwatch.ts";
export type { TelemetryEvent } from "./measures.ts";
export { type PingOptions, pingMonitor } from "./ping.ts";
export { type WebhookOptions, webhookAlerts } from "./webhook.ts";
