import { decodeText } from '../../utilities/bytes.ts';
import { pyStr } from '../../values/text.ts';
import type { Value } from '../../values/value.ts';
import { decodeAs, encodeAs } from '../methods/encodings.ts';
import type { Filter } from '../plugin.ts';
import { anything, define, flag, optional, refuse, text } from './signature.ts';

/** As in Python, characters outside the alphabet are skipped, as is any `=` that does not complete a group of four. */
function decodeBase64(encoded: string): Buffer {
  let digits = '';
  for (const [, run = '', padding = ''] of encoded.replace(/[^A-Za-z\d+/=]/g, '').matchAll(/([^=]+)(=*)/g)) {
    digits += run;
    const tail = digits.length % 4;
    if (tail > 1 && tail + padding.length >= 4) return Buffer.from(digits, 'base64');
  }
  return digits.length % 4 === 0
    ? Buffer.from(digits, 'base64')
    : refuse('the base64 text is cut short: incorrect padding');
}

const parameters = { encoding: optional(text, 'utf-8'), urlsafe: optional(flag, false) };
const asText = (value: Value): string => (value instanceof Uint8Array ? decodeText(value) : pyStr(value));

export const base64Filters: Record<string, Filter> = {
  b64encode: define(anything, parameters, (input, { encoding, urlsafe }) => {
    const bytes =
      input instanceof Uint8Array ? Buffer.from(input) : encodeAs(pyStr(input), encoding, 'surrogateescape');
    const encoded = bytes.toString('base64');
    return urlsafe ? encoded.replaceAll('+', '-').replaceAll('/', '_') : encoded;
  }),
  b64decode: define(asText, parameters, (input, { encoding, urlsafe }) =>
    decodeAs(
      decodeBase64(urlsafe ? input.replaceAll('-', '+').replaceAll('_', '/') : input),
      encoding,
      'surrogateescape',
    ),
  ),
};
