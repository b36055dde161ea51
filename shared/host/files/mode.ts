import { undefinedOnFault } from '../../utilities/diagnostic.ts';
import { pyStr } from '../../values/text.ts';
import type { Value } from '../../values/value.ts';
import { ModuleFailure } from '../failure.ts';

export const setuid = 0o4000;
export const setgid = 0o2000;
const sticky = 0o1000;

const classes = {
  u: { shift: 6, special: setuid, letter: 's' },
  g: { shift: 3, special: setgid, letter: 's' },
  o: { shift: 0, special: sticky, letter: 't' },
} as const;
type ClassName = keyof typeof classes;

/** The file that a symbolic mode is applied to. */
export interface ModeBase {
  readonly mode: number;
  readonly isFolder: boolean;
  readonly umask: number;
}

export const formatMode = (mode: number): string => `0${mode.toString(8).padStart(3, '0')}`;

function bitsFor(letter: string, who: ClassName, { mode, isFolder, umask }: ModeBase): number {
  const { shift, special } = classes[who];
  if (letter === 'X') return isFolder || mode & 0o111 ? 1 << shift : 0;
  if (letter in classes) return ((mode >> classes[letter as ClassName].shift) & 7) << shift;
  if ('rwx'.includes(letter)) return ((4 >> 'rwx'.indexOf(letter)) << shift) & ~umask;
  return letter === classes[who].letter ? special : 0;
}

function applyClause(clause: string, base: ModeBase): number {
  const [, who, operations = ''] = /^(a|[ugo]*)((?:[-+=][rwxXstugo]*)*)$/.exec(clause) ?? [];
  if (who === undefined) {
    const details = `bad symbolic permission for mode: ${clause}`;
    throw new ModuleFailure('mode must be in octal or symbolic form', { details });
  }
  const umask = who === '' ? base.umask : 0;
  let { mode } = base;
  for (const [operator, ...letters] of operations.match(/[-+=][^-+=]*/g) ?? []) {
    for (const name of (who === 'a' || who === '' ? [...'ugo'] : [...who]) as ClassName[]) {
      const bits = letters.reduce((sum, letter) => sum | bitsFor(letter, name, { ...base, mode, umask }), 0);
      if (operator === '=') mode &= ~((7 << classes[name].shift) | classes[name].special);
      mode = operator === '-' ? mode & ~bits : mode | bits;
    }
  }
  return mode;
}

/** The permission bits that a `mode` argument asks for: a number, octal text, or clauses such as `u=rwX,go-w`. */
export function resolveMode(wanted: Value, base: ModeBase): number {
  if (typeof wanted === 'bigint' || typeof wanted === 'boolean') return Number(BigInt(wanted) & 0o7777n);
  const text = pyStr(wanted);
  const octal = /^\s*(?:0o)?([0-7]+)\s*$/i.exec(text)?.[1];
  if (octal !== undefined) return Number(BigInt(`0o${octal}`) & 0o7777n);
  return text.split(',').reduce((mode, clause) => applyClause(clause, { ...base, mode }), base.mode);
}

export const isMode = (mode: string): boolean =>
  undefinedOnFault(() => resolveMode(mode, { mode: 0, isFolder: false, umask: 0 })) !== undefined;
