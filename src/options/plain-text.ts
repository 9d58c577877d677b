// What a terminal acts on, and what reorders or breaks a line.
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Keeps a name or an error's message from changing how the text around it is shown. */
export const plain = (text: string): string => text.replace(UNSAFE, escaped);
