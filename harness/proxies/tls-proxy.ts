import { execFile } from "node:child_process";
import { request } from "node:http";
import { createServer } from "node:https";
import { promisify } from "node:util";
import { type Listening, LOOPBACK, listen } from "../loopback.ts";
import { findProgram } from "../servers/programs.ts";

export const findOpenSsl = (): Promise<string | undefined> => findProgram({ command: "openssl", apt: "openssl" });

/** A new key and its self-signed certificate, in one text. */
export async function selfSigned(openSsl: string): Promise<string> {
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "-"];
  return (await promisify(execFile)(openSsl, ["req", "-x509", ...key, "-subj", `/CN=${LOOPBACK}`])).stdout;
}

/** Ends TLS as nginx does by default: the server behind it sees plain HTTP, and its own address as the host. */
export async function startTlsProxy(pem: string, target: string): Promise<Listening> {
  const server = createServer({ key: pem, cert: pem }, (incoming, outgoing) => {
    const headers = { ...incoming.headers, host: new URL(target).host };
    const forwarded = request(target, { path: incoming.url, method: incoming.method, headers }, (answer) => {
      answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    forwarded.on("error", () => (outgoing.headersSent ? outgoing.destroy() : outgoing.writeHead(502).end()));
    incoming.pipe(forwarded);
  });
  const listening = await listen(server);
  return { ...listening, url: listening.url.replace("http:", "https:") };
}
