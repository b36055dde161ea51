import { resolve } from 'node:path';
import { readSourceFile, sourceFileText } from '../utilities/files.ts';
import type { Inventory } from './api.ts';
import { splitPattern } from './patterns.ts';

function termsIn(file: string): string[] {
  return sourceFileText(readSourceFile(file), file)
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
}

/** The hosts that `--limit` allows. `@FILE` stands for the lines of that file. */
export function limitHosts(
  inventory: Inventory,
  limit: string,
  cwd: string,
  warn: (message: string) => void,
): ReadonlySet<string> {
  const terms = splitPattern(limit).flatMap((term) =>
    term.startsWith('@') ? termsIn(resolve(cwd, term.slice(1))) : term,
  );
  // The comma keeps each term from being split again.
  return new Set(
    inventory.match(
      terms.map((term) => `${term},`),
      warn,
    ),
  );
}
