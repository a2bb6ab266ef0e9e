import { type Datum, isTensor, type Tensor } from "../tensor/tensor.ts";
import { badTensorFile, decodeNpy, encodeNpy } from "./npy.ts";
import { unzip } from "./unzip.ts";

// An .npz file is a zip archive with one .npy file for each name.

function filesIn(bytes: Uint8Array, label: string): [name: string, contents: Uint8Array][] {
  try {
    return unzip(bytes);
  } catch (error) {
    return badTensorFile(label, `is no readable .npz file: ${(error as Error).message}`);
  }
}

export async function decodeNpz(bytes: Uint8Array, label: string): Promise<[name: string, tensor: Tensor][]> {
  return filesIn(bytes, label).map(([entry, file]) => {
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
