import { pyRepr, pyStr } from '../values/text.ts';
import { type Dict, isDict, isList, type Value } from '../values/value.ts';

/** Ansible logs some of these, but they are where people put keys and tokens. */
const bulky = new Set(['content', 'stdin', 'body', 'headers']);
const passwordName = /(^|[-_\s])pass[-_\s]?(word|phrase|wrd|wd)?($|[-_\s])/i;
const urlPassword = /(:\/\/[^\s/:@]{0,200}:)[^\s]{1,2000}@/g;
const hidden = 'NOT_LOGGING_PARAMETER';

function withoutPasswords(value: Value): Value {
  if (isList(value)) return value.map(withoutPasswords);
  if (typeof value === 'string') return value.replace(urlPassword, '$1********@');
  if (!isDict(value)) return value;
  return new Map(
    [...value].map(([key, item]) => [key, passwordName.test(pyStr(key)) ? hidden : withoutPasswords(item)]),
  );
}

/** What the host's own log says of a module's call. The values of `noLog` options must have been masked. */
export function logEntry(module: string, args: Dict, unlogged: readonly string[]): string {
  const shown = [...args].map(([key, value]) => {
    const name = pyStr(key);
    const isHidden = bulky.has(name) || unlogged.includes(name) || passwordName.test(name);
    return `${name}=${isHidden ? hidden : pyRepr(withoutPasswords(value))}`;
  });
  return [module, ...shown].join(' ');
}
