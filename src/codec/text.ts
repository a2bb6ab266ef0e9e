const STRAY_BYTE = 0xdc00;

const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const encoder = new TextEncoder();

/** Text that is not UTF-8 keeps each high byte as a lone surrogate, so that distinct names stay distinct. */
export function decodeText(bytes: Uint8Array): string {
  try {
    return decoder.decode(bytes);
  } catch {
    return Array.from(bytes, (byte) => String.fromCharCode(byte < 0x80 ? byte : STRAY_BYTE + byte)).join("");
  }
}

export function encodeText(text: string): Uint8Array {
  if (text.isWellFormed()) return encoder.encode(text);
  const bytesOf = (character: string): number[] =>
    character.isWellFormed() ? [...encoder.encode(character)] : [character.charCodeAt(0) & 0xff];
  return Uint8Array.from(Array.from(text).flatMap(bytesOf));
}
