import { linesOf } from '../../utilities/lines.ts';
import { split } from '../../values/strings.ts';
import { linesIn } from '../files/support/edit.ts';

export interface FstabEntry {
  readonly src: string;
  readonly name: string;
  readonly fstype: string;
  readonly opts: string;
  readonly dump: string;
  readonly passno: string;
}

const escapeField = (field: string) =>
  field.replace(/[\\ &\t\n]/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`);
export const unescapeField = (field: string) =>
  field.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(Number.parseInt(octal, 8)));

/** All six fields of a line that is about this mount point. Swap areas share the point `none`, and differ by source. */
export function fieldsIfAbout(line: string, name: string, src: string | undefined): string[] | undefined {
  const fields = split(line.replace(/(^|\s)#.*/s, ''));
  if (fields.length < 4 || fields.length > 6 || fields[1] !== escapeField(name)) return undefined;
  const isOtherSwap = name === 'none' && fields[2] === 'swap' && src !== undefined && fields[0] !== escapeField(src);
  return isOtherSwap ? undefined : [...fields, '0', '0'].slice(0, 6);
}

/** The table with the entry in it. Undefined if it is there already. */
export function withEntry(text: string, { src, name, fstype, opts, dump, passno }: FstabEntry): string | undefined {
  const wanted = [src, name, fstype, opts, dump, passno].map(escapeField).join(' ');
  const lines = linesOf(text);
  const found = lines.map((line) => fieldsIfAbout(line, name, src)?.join(' '));
  const isListed = found.some((entry) => entry !== undefined);
  if (isListed && found.every((entry) => (entry ?? wanted) === wanted)) return undefined;
  const edited = lines.map((line, index) => ((found[index] ?? wanted) === wanted ? line : wanted));
  return `${[...edited, ...(isListed ? [] : [wanted])].join('\n')}\n`;
}

/** The table without the mount point. Undefined if it is not listed. */
export function withoutEntry(text: string, name: string, src: string | undefined): string | undefined {
  const kept = linesIn(text)
    .filter((line) => !fieldsIfAbout(line, name, src))
    .join('');
  return kept === text ? undefined : kept;
}

export interface Mounted {
  readonly device: string;
  /** The folder of the file system that is seen at the point. */
  readonly root: string;
  readonly point: string;
  readonly source: string;
}

/** Reads /proc/self/mountinfo. */
export const parseMounts = (text: string): Mounted[] =>
  linesOf(text).map((line) => {
    const fields = line.split(' ').map(unescapeField);
    const [, , device = '', root = '', point = ''] = fields;
    return { device, root, point, source: fields[fields.indexOf('-', 6) + 2] ?? '' };
  });

/** Whether the mount is of this device, or binds this folder. */
export function isMountOf(mount: Mounted, src: string, all: readonly Mounted[]): boolean {
  const asFolder = (path: string) => path.replace(/\/*$/, '/');
  const shows = (other: Mounted) =>
    other !== mount &&
    other.device === mount.device &&
    asFolder(src).startsWith(asFolder(other.point)) &&
    asFolder(other.root) + asFolder(src).slice(asFolder(other.point).length) === asFolder(mount.root);
  return mount.source === src || all.some(shows);
}
