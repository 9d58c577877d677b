import { invalid } from "./errors.ts";
import type { Parser } from "./parse-options.ts";

// Escaping can triple a byte. With these limits a key stays under 1,024 characters, which SQL indexes take.
export const MAX_NAME_BYTES = 256;
const MAX_NAMESPACE_BYTES = 64;

const encoder = /* @__PURE__ */ new TextEncoder();

// Most text is ASCII, and encoding it would allocate a buffer.
export const byteLength = (text: string): number => (/^\p{ASCII}*$/u.test(text) ? text : encoder.encode(text)).length;

const isPlain = (text: string, maxBytes: number): boolean =>
  /^[^\p{Cc}\p{Cs}]+$/u.test(text) && byteLength(text) <= maxBytes;

/** For text that people type: spaces around it and the way an accent is encoded make no difference. */
export const label =
  (example: string, maxBytes = MAX_NAME_BYTES): Parser<string> =>
  (value, option) => {
    const text = typeof value === "string" ? value.trim().normalize() : "";
    if (isPlain(text, maxBytes)) return text;
    throw invalid(option, value, `text such as "${example}", of 1 to ${maxBytes} bytes with no control characters`);
  };

export const parseName = label("sync-stock");
export const parseNamespace = label("prod", MAX_NAMESPACE_BYTES);

const checkKeyText = label("tenant-42");

/** A tenant's key is data: tidying it could merge two tenants, so a doubtful one is refused. */
export const parseKey: Parser<string> = (value, option) => {
  const text = Number.isSafeInteger(value) ? String(value) : value;
  if (typeof text === "string" && text !== text.trim()) throw invalid(option, value, "text with no spaces around it");
  checkKeyText(text, option);
  return text as string;
};
