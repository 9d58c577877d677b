import { html, raw } from "hono/html";
import type { Html } from "./parts.ts";
import { STYLE } from "./style.ts";

interface Shell {
  nonce: string;
  title: string;
  tools?: Html;
  main: Html;
}

const MARK =
  "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 24 24'><path fill='#2f6fed' d='M12 1l9 4v7c0 5-4 9-9 11-5-2-9-6-9-11V5z'/><path fill='none' stroke='#fff' stroke-width='2.5' d='M7.5 12l3 3 6-6'/></svg>";

export const alertBox = (message: string | undefined): Html | undefined =>
  message ? html`<p class="notice failing" role="alert">${message}</p>` : undefined;

export const shell = ({ nonce, title, tools, main }: Shell): Html => html`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · tickguard</title><link rel="icon" href="data:image/svg+xml,${encodeURIComponent(MARK)}">
<style nonce="${nonce}">${raw(STYLE)}</style></head>
<body><header><span class="brand">${raw(MARK)}tickguard</span>${tools}</header><main>${main}</main></body></html>`;

export const signInPage = (nonce: string, alert: string | undefined): Html =>
  shell({
    nonce,
    title: "Sign in",
    main: html`<form method="post" class="panel"><h1>Sign in</h1>${alertBox(alert)}
<label for="token">Admin token</label><input id="token" name="token" type="password" autocomplete="current-password" required autofocus>
<button class="primary" name="action" value="sign-in">Sign in</button></form>`,
  });

export const problemPage = (nonce: string, message: string): Html =>
  shell({
    nonce,
    title: "Error",
    main: html`<div class="panel"><h1>The jobs cannot be shown</h1>${alertBox(message)}<a href="?">Try again</a></div>`,
  });
