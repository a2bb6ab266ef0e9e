import protobuf from "protobufjs/minimal.js";

const STRAY_BYTE = 0xdc00;

const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Text that is not UTF-8 keeps each high byte as a lone surrogate, so that distinct names stay distinct. */
export function decodeText(bytes: Uint8Array): string {
  try {
    return decoder.decode(bytes);
  } catch {
    return Array.from(bytes, (byte) => String.fromCharCode(byte < 0x80 ? byte : STRAY_BYTE + byte)).join("");
  }
}

export function encodeText(text: string): Uint8Array {
  if (text.isWellFormed()) {
    // TextEncoder gives each result a buffer of its own, which takes ten times as long as this pooled one.
    const bytes = protobuf.Writer.alloc(protobuf.util.utf8.length(text));
    protobuf.util.utf8.write(text, bytes, 0);
    return bytes;
  }
  const bytesOf = (character: string): number[] =>
    character.isWellFormed() ? [...encodeText(character)] : [character.charCodeAt(0) & 0xff];
  return Uint8Array.from(Array.from(text).flatMap(bytesOf));
}
