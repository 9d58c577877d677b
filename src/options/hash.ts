const FNV_OFFSET = 0xcbf29ce484222325n;
const FNV_PRIME = 0x100000001b3n;

/** 64 bits of FNV-1a, for text in ASCII. The platform's own digests are asynchronous. It hides nothing. */
export function hash(text: string): bigint {
  let value = FNV_OFFSET;
  for (const character of text) value = BigInt.asUintN(64, (value ^ BigInt(character.charCodeAt(0))) * FNV_PRIME);
  return value;
}
