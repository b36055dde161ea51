import { decodeText } from '../../utilities/bytes.ts';
import { checkResultSize, pyStr } from '../../values/text.ts';
import { DateTime, type Dict, isDict, isList, typeName, type Value } from '../../values/value.ts';
import { omit, TemplateError, Undefined } from '../undefined.ts';
import { blank, Range } from './objects.ts';
import type { Session } from './session.ts';

function unstorable(value: Value): never {
  const remedy = value === blank ? 'Give the inline "if" an "else".' : 'Convert it, as with "| list" or "| string".';
  const type = value instanceof Range ? 'range' : typeName(value);
  throw new TemplateError(`Type '${type}' is unsupported for variable storage.`, { remedy });
}

type Other = (value: Value) => Value;

function copyOut(value: Value, session: Session, other: Other): Value {
  if (typeof value !== 'object' || value === null || value === omit) return value;
  if (value instanceof Undefined) value.fail();
  session.step();
  if (isList(value) && !(value instanceof Range)) {
    return value.map((item) => copyOut(item, session, other)).filter((item) => item !== omit);
  }
  if (!isDict(value)) return value instanceof Uint8Array || value instanceof DateTime ? value : other(value);
  const dict: Dict = new Map();
  for (const [key, entry] of value) if (entry !== omit) dict.set(key, copyOut(entry, session, other));
  return dict;
}

/** A storable copy: every lazy part is read, tuples become lists, and entries that are `omit` are dropped. */
export const finalize = (value: Value, session: Session): Value => copyOut(value, session, unstorable);

/** What `{{ value }}` adds to a text. */
export function printed(value: Value, session: Session): string {
  if (typeof value === 'string') return value;
  if (value === null || value === omit) return '';
  if (value instanceof Range) return value.text;
  return value instanceof Uint8Array ? decodeText(value) : pyStr(copyOut(value, session, (other) => other));
}

/** A lone value keeps its type, no value gives None, and several make a text. */
export function joinOutput(output: readonly Value[], session: Session): Value {
  if (output.length <= 1) return output[0] ?? null;
  let text = '';
  for (const value of output) {
    text += printed(value, session);
    checkResultSize(text.length);
  }
  return text;
}

/** The value of what `write` prints. */
export function collect(session: Session, write: (output: Value[]) => void): Value {
  const output: Value[] = [];
  write(output);
  return joinOutput(output, session);
}
