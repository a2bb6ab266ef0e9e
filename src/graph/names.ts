/** Stands between a new name's description and its serial number. */
export const SERIAL_MARK = "__";

const LONGEST_STEM = 200;

/**
 * The one source of new names. Each ends in a serial number that is above all that the file's own names end in,
 * so it is unique in every scope without a set of all names.
 */
export class Names {
  private serial = 0;

  /** Notes that a name in the file ends in `SERIAL_MARK` and this number. */
  reserve(serial: number): void {
    if (serial >= this.serial) this.serial = serial + 1;
  }

  fresh(stem: string, detail: string): string {
    return `${shorten(stem)}/${detail}${SERIAL_MARK}${this.serial++}`;
  }
}

/** Nested rewrites add to a name at each level, which must not grow without bound. */
const shorten = (stem: string): string =>
  stem.length > LONGEST_STEM ? Array.from(stem).slice(0, LONGEST_STEM).join("") : stem;
