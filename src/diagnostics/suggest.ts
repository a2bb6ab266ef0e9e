export function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const next = [i];
    for (let j = 1; j <= b.length; j++) {
      next[j] = Math.min(row[j] + 1, next[j - 1] + 1, row[j - 1] + Number(a[i - 1] !== b[j - 1]));
    }
    row = next;
  }
  return row[b.length];
}

const LONGEST_COMPARED = 80;

/** `did you mean X?` for the name that `typed` most likely misspells or abbreviates, if one is near. */
export function didYouMean(typed: string, names: Iterable<string>): string | undefined {
  const wanted = typed.slice(0, LONGEST_COMPARED).toLowerCase();
  let best: string | undefined;
  let bestDistance = Math.max(2, wanted.length / 3) + 0.5;
  for (const name of names) {
    const candidate = name.slice(0, LONGEST_COMPARED).toLowerCase();
    const edits = editDistance(wanted, candidate);
    const distance = wanted.length > 3 && candidate.startsWith(wanted) ? Math.min(edits, 1.5) : edits;
    if (distance < bestDistance) [best, bestDistance] = [name, distance];
  }
  return best && `did you mean ${best}?`;
}
