import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { type Listening, listen } from "./loopback.ts";

/** Serves a `Request → Response` handler on loopback. */
export const serveHandler = (handler: (request: Request) => Promise<Response>): Promise<Listening> =>
  listen(createServer(getRequestListener((request) => handler(request), { overrideGlobalObjects: false })));
