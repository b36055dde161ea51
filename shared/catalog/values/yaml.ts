import { parseYaml } from '../../formats/yaml.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import type { Value } from '../../values/value.ts';

// Ruby reads other numbers and words out of unquoted YAML than Python does.

const words: readonly (readonly [RegExp, Value])[] = [
  [/^(~|null|)$/i, null],
  [/^(yes|true|on)$/i, true],
  [/^(no|false|off)$/i, false],
  [/^\+?\.inf$/i, Infinity],
  [/^-\.inf$/i, -Infinity],
  [/^\.nan$/i, Number.NaN],
];

const integerForm = /^[-+]?(?:0b[_,]*[01][01_,]*|0x[_,]*[\da-fA-F][\da-fA-F_,]*|0[0-7_,]*|[1-9](?:[_,]?\d)*)$/;
const floatForm = /^[-+]?(?:\d[\d_,]*\.\d*|\.\d+)(?:[eE][-+]\d+)?$/;
const clockForm = /^[-+]?\d[\d_]*(?::[0-5]?\d){1,2}(\.[\d_]*)?$/;

const dateForm =
  /^\d{4}-(?:1[012]|0?\d)-(?:3[01]|[012]?\d)$|^\d{4}-\d\d?-\d\d?(?:[Tt]|\s+)\d\d?:\d\d:\d\d[\d.:\sZ+-]*$/;

function readScalar(text: string): Value {
  const word = words.find(([form]) => form.test(text));
  if (word) return word[1];
  const bare = text.replace(/[_,]/g, '');
  if (floatForm.test(text)) return Number(bare);
  if (integerForm.test(text)) {
    const size = BigInt(bare.replace(/^[-+]/, '').replace(/^0(?=\d)/, '0o'));
    return text.startsWith('-') ? -size : size;
  }
  if (!clockForm.test(text)) return text;
  // The first part is always hours, and a sign belongs to that part alone.
  const seconds = bare.split(':').reduce((sum, part, place) => sum + Number(part) * 60 ** (2 - place), 0);
  return text.includes('.') || !Number.isFinite(seconds) ? seconds : BigInt(seconds);
}

/** A key `:name`, as Ruby's own `to_yaml` writes it, means `name`. */
const readKey = (text: string): Value => (/^:[a-zA-Z_]/.test(text) ? text.slice(1) : readScalar(text));

/** Whether Ruby reads it back as the same text without quotes. */
export const isTextUnquoted = (text: string): boolean => !dateForm.test(text) && readScalar(text) === text;

export function refuseUnquoted(text: string): never {
  const kind = text.startsWith(':') ? 'a Ruby symbol' : 'a date';
  throw new DroverError(`Puppet reads an unquoted value here as ${kind}, which is not supported`, {
    remedy: 'Put it in quotes.',
  });
}

/** Reads one document as Puppet does. `readOther` is given the unquoted values that are dates or symbols to Ruby. */
export function parseRubyYaml(
  text: string,
  file = '<text>',
  readOther: (text: string) => Value = refuseUnquoted,
): Value {
  const readValue = (unquoted: string) =>
    /^:./.test(unquoted) || dateForm.test(unquoted) ? readOther(unquoted) : readScalar(unquoted);
  return parseYaml(text, { file, dialect: { readScalar: readValue, readKey, mergesInOrder: true } });
}
