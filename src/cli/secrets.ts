import { unescape as decode } from "node:querystring";
import type { Env } from "./flags.ts";

const SECRET_VARIABLES = [
  "TICKGUARD_TOKEN",
  "TICKGUARD_STORE_PASSWORD",
  "TICKGUARD_WEBHOOK_URL",
  "UPSTASH_REDIS_REST_TOKEN",
  "AWS_SECRET_ACCESS_KEY",
  "AWS_SESSION_TOKEN",
  "PGPASSWORD",
];

// A short one is hidden only as a whole word, or a password of "1" would garble a fence.
const MAX_SHORT_LENGTH = 9;

const IN_ADDRESS = /(?<=:\/\/[^:]{0,256}:).*(?=@)|(?<=[?&]\w{0,20}(?:password|token)=)[^&]*/gis;

/** No message of ours quotes a secret. This is for those of clients and servers. */
export function hideSecrets(argv: string[], env: Env): (text: string) => string {
  const inAddresses = [...argv, env.TICKGUARD_STORE, env.TICKGUARD_URL].flatMap(
    (text) => text?.match(IN_ADDRESS) ?? [],
  );
  const secrets = [...inAddresses, ...SECRET_VARIABLES.map((name) => env[name]?.trim() ?? "")]
    .filter(Boolean)
    .flatMap((secret) => [secret, decode(secret)])
    .sort((left, right) => right.length - left.length);
  const patterns = secrets.map((secret) => {
    const exact = secret.replace(/\W/g, "\\$&");
    return new RegExp(secret.length > MAX_SHORT_LENGTH ? exact : `(?<!\\w)${exact}(?!\\w)`, "g");
  });
  return (text) => patterns.reduce((rest, pattern) => rest.replace(pattern, "***"), text);
}
