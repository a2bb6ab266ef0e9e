import fc from "fast-check";
import { zipSync } from "fflate";
import { expect, it } from "vitest";
import { unzip } from "../../src/node/unzip.ts";

const listed = (archive: Uint8Array) => unzip(archive).map(([name, contents]) => [name, [...contents]]);

it("reads what another library writes, stored or deflated", () => {
  const files = fc.dictionary(
    fc.stringMatching(/^[a-zé/ ]{1,9}$/).map((name) => `${name}.npy`),
    fc.uint8Array({ maxLength: 300, max: 3 }),
  );
  fc.assert(
    fc.property(files, fc.constantFrom(0, 9), (named, level) => {
      const expected = Object.entries(named).map(([name, contents]) => [name, [...contents]]);
      expect(listed(zipSync(named, { level }))).toEqual(expected);
    }),
    { seed: 1, numRuns: 40 },
  );
});

/** From Python's zipfile with `ZIP64_LIMIT = 1`, and with a comment. */
const ZIP_64 = Buffer.from(
  "UEsDBC0AAAAIAEKbIl5X7nGS//////////8BABQAYQEAEAAFAAAAAAAAAAcAAAAAAAAAS8ssKi4BAFBLAwQtAAAICABCmyJeaREftv//////////AgAUAMOpAQAQAAYAAAAAAAAACAAAAAAAAAArTk3Oz0sBAFBLAQItAy0AAAAIAEKbIl5X7nGS//////////8BABQAAAAAAAAAAACAAQAAAABhAQAQAAUAAAAAAAAABwAAAAAAAABQSwECLQMtAAAICABCmyJeaREftv//////////AgAcAAAAAAAAAAAAgAH/////w6kBABgABgAAAAAAAAAIAAAAAAAAADoAAAAAAAAAUEsGBiwAAAAAAAAALQAtAAAAAAAAAAAAAgAAAAAAAAACAAAAAAAAAI8AAAAAAAAAdgAAAAAAAABQSwYHAAAAAAUBAAAAAAAAAQAAAFBLBQYAAAAAAgACAI8AAAB2AAAABABub3Rl",
  "base64",
);

it("reads Zip64", () => {
  expect(unzip(ZIP_64).map(([name, contents]) => `${name}: ${contents}`)).toEqual(["a: first", "é: second"]);
});

it.each([
  [8, 1, "it is encrypted"],
  [10, 12, "compression method 12"],
  [24, 2, "it is damaged"],
  [24, 200, "it is damaged"],
  [42, 200, "it is damaged"],
])("refuses an entry whose byte %i is %i", (offset, value, message) => {
  const archive = Buffer.from(zipSync({ a: new Uint8Array(100) }));
  archive[archive.lastIndexOf("PK\x01\x02") + offset] = value;
  expect(() => unzip(archive)).toThrow(message);
});
