import { lstatSync, readdirSync } from 'node:fs';
import { BoundedCache } from './cache.ts';
import { refuseLeftOut } from './left-out.ts';

const globPart = /\*+|\?|\[(!?)(?<=\[!|\[(?!!))(.[^\]]*)\]|./gsu;
const codeEscape = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;

function classSource(members: string): string {
  return members.replace(/(.)-(.)|./gsu, (single, low?: string, high?: string) => {
    if (low === undefined || high === undefined) return codeEscape(single);
    return low <= high ? `${codeEscape(low)}-${codeEscape(high)}` : '';
  });
}

/** A regular expression for a whole text that matches a shell pattern, as in Python's `fnmatch`. */
export function globRegex(pattern: string): RegExp {
  const runs = [''];
  for (const [part, negation, members] of pattern.matchAll(globPart)) {
    if (part.startsWith('*')) runs.push('');
    else if (members !== undefined) runs[runs.length - 1] += `[${negation ? '^' : ''}${classSource(members)}]`;
    else runs[runs.length - 1] += part === '?' ? '.' : codeEscape(part);
  }
  // A run between two stars takes its first match and never backtracks, so many stars stay cheap.
  const source = runs.map((run, index) => {
    if (index === 0) return run;
    return index === runs.length - 1 ? `.*${run}` : `(?=(.*?${run}))\\${index}`;
  });
  return new RegExp(`^${source.join('')}$`, 'su');
}

const compiled = new BoundedCache<RegExp>(500);

export const matchesGlob = (pattern: string, text: string): boolean => compiled.get(pattern, globRegex).test(text);

export const hasGlob = (pattern: string): boolean => /[*?[]/.test(pattern);

function namesIn(folder: string): string[] {
  refuseLeftOut(folder);
  try {
    return readdirSync(folder || '.').sort();
  } catch {
    return []; // As in a shell, what cannot be listed has no matches.
  }
}

function exists(path: string): boolean {
  refuseLeftOut(path);
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    return false;
  }
}

/** The paths on this machine that match, sorted. As in Python's `glob`, a wildcard does not match a leading dot. */
export function globFiles(pattern: string): string[] {
  let paths = [''];
  for (const [index, segment] of pattern.split('/').entries()) {
    const folders = index === 0 ? paths : paths.map((path) => `${path}/`);
    const isMatch = (name: string) => (segment.startsWith('.') || !name.startsWith('.')) && matchesGlob(segment, name);
    paths = folders.flatMap((folder) =>
      (hasGlob(segment) ? namesIn(folder).filter(isMatch) : [segment]).map((name) => folder + name),
    );
  }
  return paths.filter(exists);
}
