/** The number of insertions, deletions, replacements and swaps of neighbours between two words. */
function editDistance(from: string, to: string): number {
  const rows = [Array.from({ length: to.length + 1 }, (_, column) => column)];
  const cell = (row: number, column: number) => rows[row]?.[column] ?? Number.POSITIVE_INFINITY;
  for (let row = 1; row <= from.length; row++) {
    const current = [row];
    rows.push(current);
    for (let column = 1; column <= to.length; column++) {
      const replaced = cell(row - 1, column - 1) + (from[row - 1] === to[column - 1] ? 0 : 1);
      const isSwap = from[row - 1] === to[column - 2] && from[row - 2] === to[column - 1];
      const swapped = isSwap ? cell(row - 2, column - 2) + 1 : replaced;
      current.push(Math.min(replaced, swapped, cell(row - 1, column) + 1, cell(row, column - 1) + 1));
    }
  }
  return cell(from.length, to.length);
}

/** The known word that `given` is most likely a misspelling of, if any. */
export function closest(given: string, known: readonly string[]): string | undefined {
  let best: string | undefined;
  let limit = given.length > 5 ? 3 : 2;
  for (const word of known) {
    if (Math.abs(word.length - given.length) >= limit) continue;
    const distance = editDistance(given.toLowerCase(), word);
    if (distance < limit) [best, limit] = [word, distance];
  }
  return best;
}
