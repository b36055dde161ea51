import { DroverError } from '../../utilities/diagnostic.ts';
import { isDict, isList, PyObject, type Value } from '../../values/value.ts';
import { kindOf, rubyText, toText } from './text.ts';

/**
 * JSON as Ruby writes it, on one line or, from a `margin` of "\n", pretty. Its floats and its empty arrays and hashes
 * are not Python's, and another layout would rewrite the files that Puppet made.
 */
export function rubyJson(value: Value, margin = ''): string {
  const inner = margin && `${margin}  `;
  if (isList(value)) {
    return `[${value.map((item) => inner + rubyJson(item, inner)).join(',') || margin.slice(0, 1)}${margin}]`;
  }
  if (isDict(value)) {
    const colon = margin ? ': ' : ':';
    const pairs = Array.from(value, ([key, item]) => inner + rubyJson(rubyText(key)) + colon + rubyJson(item, inner));
    return `{${pairs.join(',')}${margin}}`;
  }
  if (value instanceof PyObject || value instanceof Uint8Array) {
    throw new DroverError(`A value of type ${kindOf(value)} cannot be written as JSON`, {
      remedy: 'Convert it to a String first. Use unwrap for a Sensitive value.',
    });
  }
  return value === null || typeof value === 'string' ? JSON.stringify(value) : toText(value);
}
