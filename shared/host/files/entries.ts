import { type Script, sh } from '../../transport/script.ts';
import { printFields, splitFields } from '../fields.ts';

// The files of a folder of settings, found and read in one round trip. `inspect` would need their names first.

export interface EntryText {
  readonly name: string;
  /** Where it leads, if that was asked for. Otherwise `name`. */
  readonly path: string;
  /** Undefined for anything but a regular file or a link to one. */
  readonly text: string | undefined;
}

/** What is printed next is the record's text. */
const record = (kind: 'link' | 'other' | 'file' | 'unread') => printFields(sh`"$entry"`, kind, '');

/** Prints the entries that the shell patterns match. To resolve links costs a process for each. */
export const entriesScript = (patterns: Script, { resolvesLinks = false } = {}): Script =>
  sh`for entry in ${patterns}; do
  [ -e "$entry" ] || [ -h "$entry" ] || continue
  ${resolvesLinks ? sh`[ ! -h "$entry" ] || { ${record('link')}; readlink -f "$entry"; }` : []}
  if [ -f "$entry" ]; then ${record('file')}; cat "$entry" || ${record('unread')}; else ${record('other')}; fi
done`;

/** Throws what `refusal` gives for the first file that could not be read. */
export function entriesIn(output: string, refusal: (name: string) => Error): EntryText[] {
  const [, ...fields] = splitFields(output);
  const resolved = new Map<string, string>();
  const entries: EntryText[] = [];
  while (fields.length >= 3) {
    const [name = '', kind, text = ''] = fields.splice(0, 3);
    if (kind === 'unread') throw refusal(name);
    if (kind === 'link') resolved.set(name, text.slice(0, -1));
    else entries.push({ name, path: resolved.get(name) ?? name, text: kind === 'file' ? text : undefined });
  }
  return entries;
}
