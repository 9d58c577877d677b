export { guardRequest, type RequestOptions } from "./guard-request.ts";
export type { Secret } from "./secret.ts";
