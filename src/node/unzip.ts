import { inflateRawSync } from "node:zlib";
import { MAX_FILE_BYTES } from "../codec/limits.ts";

// A zip archive ends with a directory of its files. Reading that here lets zlib inflate them, which is done before a
// library in JavaScript has built its tables. The offsets below are those of PKWARE's APPNOTE.TXT, section 4.3.

const END = "PK\x05\x06";
const END_64 = "PK\x06\x06";
const LOCATOR_64 = "PK\x06\x07";
const DIRECTORY_ENTRY = "PK\x01\x02";
const LOCAL_HEADER = "PK\x03\x04";

/** A field with this value has its real one in the extra field for Zip64. */
const IN_ZIP_64 = 0xffffffff;
const ZIP_64_FIELD = 1;
const ENCRYPTED = 1;
const STORED = 0;
const DEFLATED = 8;

/** Deflate cannot shrink data by more than this. */
const BEST_COMPRESSION = 1032;

interface Entry {
  readonly name: string;
  readonly isStored: boolean;
  readonly size: number;
  readonly data: Buffer;
}

const isAt = (zip: Buffer, at: number, signature: string): boolean => zip.toString("latin1", at, at + 4) === signature;

function requireAt(zip: Buffer, at: number, signature: string): number {
  if (!isAt(zip, at, signature)) throw new Error("it is damaged");
  return at;
}

const readLong = (zip: Buffer, at: number): number => Number(zip.readBigUInt64LE(at));

function directoryOf(zip: Buffer): { start: number; count: number } {
  const end = zip.lastIndexOf(END, -22, "latin1");
  if (end < 0) throw new Error("it is no zip archive, or its end is missing");
  if (!isAt(zip, end - 20, LOCATOR_64)) return { start: zip.readUInt32LE(end + 16), count: zip.readUInt16LE(end + 10) };
  const end64 = requireAt(zip, readLong(zip, end - 12), END_64);
  return { start: readLong(zip, end64 + 48), count: readLong(zip, end64 + 32) };
}

/** The size, the packed size and the offset of the local header of the entry at `at`. */
function extentOf(zip: Buffer, at: number, extra: Buffer): number[] {
  let field = 0;
  while (field + 4 <= extra.length && extra.readUInt16LE(field) !== ZIP_64_FIELD) {
    field += 4 + extra.readUInt16LE(field + 2);
  }
  let longs = 0;
  return [24, 20, 42]
    .map((offset) => zip.readUInt32LE(at + offset))
    .map((value) => (value === IN_ZIP_64 ? readLong(extra, field + 4 + 8 * longs++) : value));
}

function entriesOf(zip: Buffer): Entry[] {
  const { start, count } = directoryOf(zip);
  const entries: Entry[] = [];
  for (let at = start; entries.length < count; ) {
    requireAt(zip, at, DIRECTORY_ENTRY);
    const nameEnd = at + 46 + zip.readUInt16LE(at + 28);
    const extraEnd = nameEnd + zip.readUInt16LE(at + 30);
    const name = zip.toString("utf8", at + 46, nameEnd);
    const method = zip.readUInt16LE(at + 10);
    if (zip.readUInt16LE(at + 8) & ENCRYPTED) throw new Error("it is encrypted");
    if (method !== STORED && method !== DEFLATED) throw new Error(`it uses compression method ${method}, not Deflate`);
    const [size, packedSize, header] = extentOf(zip, at, zip.subarray(nameEnd, extraEnd));
    requireAt(zip, header, LOCAL_HEADER);
    const first = header + 30 + zip.readUInt16LE(header + 26) + zip.readUInt16LE(header + 28);
    entries.push({ name, isStored: method === STORED, size, data: zip.subarray(first, first + packedSize) });
    at = extraEnd + zip.readUInt16LE(at + 32);
  }
  return entries;
}

function contentsOf({ isStored, size, data }: Entry): Uint8Array {
  // With one chunk of the right size, zlib's result needs no joining.
  const contents = isStored ? data : inflateRawSync(data, { maxOutputLength: size + 1, chunkSize: size + 64 });
  if (contents.length !== size) throw new Error("it is damaged");
  return contents;
}

/** The files of a zip archive. Throws a plain error that says why it cannot be read. */
export function unzip(bytes: Uint8Array): [name: string, contents: Uint8Array][] {
  try {
    const entries = entriesOf(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
    const claimed = entries.reduce((sum, { size }) => sum + size, 0);
    if (claimed > bytes.length * BEST_COMPRESSION) throw new Error("it claims more data than it can hold");
    if (claimed > MAX_FILE_BYTES) throw new Error("unpacked, it is past the limit of 2 GiB");
    return entries.map((entry) => [entry.name, contentsOf(entry)]);
  } catch (error) {
    throw error instanceof RangeError ? new Error("it is damaged") : error;
  }
}
