import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Slugger from "github-slugger";
import { pages, tokensOf } from "./pages.ts";

const readIn = (folder: string, file: string) => readFileSync(join(folder, file), "utf8");

const plainText = (token) => token.tokens?.map(plainText).join("") ?? token.text;

function anchorsOf(markdown: string) {
  const slugger = new Slugger();
  return tokensOf(markdown).flatMap((token) => (token.type === "heading" ? slugger.slug(plainText(token)) : []));
}

export function brokenLinks(folder: string, page: string, markdown = readIn(folder, page)) {
  return tokensOf(markdown)
    .flatMap((token) => (token.type === "link" || token.type === "image" ? token.href : []))
    .filter((href) => {
      if (URL.canParse(href)) return false;
      const [path, anchor] = href.split("#").map(decodeURIComponent);
      const target = path ? join(dirname(page), path) : page;
      if (path && !existsSync(join(folder, target))) return true;
      return anchor && target.endsWith(".md") && !anchorsOf(path ? readIn(folder, target) : markdown).includes(anchor);
    });
}

/** Of the whole manual, in the checkout or in an installed copy. */
export const allBrokenLinks = (folder: string) =>
  pages.flatMap((page) => brokenLinks(folder, page).map((href) => `${page}: ${href}`));
