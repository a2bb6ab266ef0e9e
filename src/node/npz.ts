import { MAX_FILE_BYTES } from "../codec/limits.ts";
import { type Datum, isTensor, type Tensor } from "../tensor/tensor.ts";
import { badTensorFile, decodeNpy, encodeNpy } from "./npy.ts";

// An .npz file is a zip archive with one .npy file for each name.

/** Deflate cannot shrink data by more than this. */
const BEST_COMPRESSION = 1032;

async function unzip(bytes: Uint8Array, label: string): Promise<Record<string, Uint8Array>> {
  const { unzipSync } = await import("./zip.ts");
  let claimed = 0;
  const filter = ({ originalSize }: { originalSize: number }): boolean => {
    claimed += originalSize;
    if (claimed > bytes.length * BEST_COMPRESSION) throw new Error("it claims more data than it can hold");
    if (claimed > MAX_FILE_BYTES) throw new Error("unpacked, it is past the limit of 2 GiB");
    return true;
  };
  try {
    return unzipSync(bytes, { filter });
  } catch (error) {
    return badTensorFile(label, `is no readable .npz file: ${(error as Error).message}`);
  }
}

export async function decodeNpz(bytes: Uint8Array, label: string): Promise<[name: string, tensor: Tensor][]> {
  return Object.entries(await unzip(bytes, label)).map(([entry, file]) => {
    const name = entry.replace(/\.npy$/, "");
    return [name, decodeNpy(file, `"${name}" in ${label}`)];
  });
}

export async function encodeNpz(named: Readonly<Record<string, Datum>>): Promise<Uint8Array> {
  const { zipSync } = await import("./zip.ts");
  const entries = Object.entries(named).map(([name, datum]) => {
    const label = `output "${name}"`;
    if (!isTensor(datum)) badTensorFile(label, "is no tensor, so .npz cannot hold it", "write to a folder instead");
    return [`${name}.npy`, encodeNpy(datum, label)];
  });
  // Stored as NumPy stores them, and with a fixed date, so that equal outputs make equal files.
  return zipSync(Object.fromEntries(entries), { level: 0, mtime: new Date(1980, 0, 1) });
}
