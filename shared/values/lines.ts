import { splitLines } from './strings.ts';
import type { Value } from './value.ts';

/** Split into short lines, a text takes many times its size. */
const longText = 2 ** 20;

const textsByLines = new WeakMap<object, string>();

/** The lines of a command's output. A long text is split only when the list is first used. */
export function outputLines(text: string): Value[] {
  if (text.length < longText) return splitLines(text);
  const filled = (list: Value[]): Value[] => {
    if (list.length === 0) for (const line of splitLines(text)) list.push(line);
    return list;
  };
  const lines = new Proxy<Value[]>([], {
    get: (list, property) => Reflect.get(filled(list), property),
    has: (list, property) => Reflect.has(filled(list), property),
    ownKeys: (list) => Reflect.ownKeys(filled(list)),
    getOwnPropertyDescriptor: (list, property) => Reflect.getOwnPropertyDescriptor(filled(list), property),
  });
  textsByLines.set(lines, text);
  return lines;
}

/** The long text that `outputLines` made this list from. Code that copies whole results asks first, to leave it unsplit. */
export const textOfLines = (list: object): string | undefined => textsByLines.get(list);
