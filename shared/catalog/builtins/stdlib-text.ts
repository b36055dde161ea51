import { posix } from 'node:path';
import { parseJson } from '../../formats/json.ts';
import { decodeText, encodeText } from '../../utilities/bytes.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import type { Value } from '../../values/value.ts';
import { toNumber } from '../evaluate/operators.ts';
import { descend, splitKey } from '../hiera/keys.ts';
import { isStrictBase64 } from '../values/convert.ts';
import { rubyJson } from '../values/json.ts';
import { flatten, reveal, Sensitive } from '../values/objects.ts';
import { escapeRegexp } from '../values/regexp.ts';
import { rubyText, toText, withoutLastSlash } from '../values/text.ts';
import { parseRubyYaml } from '../values/yaml.ts';
import { define, type FunctionTable, wrongArgument } from './define.ts';
import { seededNumber, textFunction } from './scalars.ts';
import { dropValues } from './stdlib.ts';

const parser = (parse: (text: string) => Value) =>
  define(['String', 'Any*'], ([text, [fallback]]) => {
    try {
      return parse(text);
    } catch (error) {
      if (!(error instanceof DroverError)) throw error;
      if (fallback === undefined) throw new DroverError(error.message);
      return fallback;
    }
  });

const str2bool = define(['Any'], ([value], call) => {
  if (/^(1|t|y|true|yes)$/i.test(toText(value))) return true;
  if (/^(0|f|n|false|no|undef|undefined|)$/i.test(toText(value))) return false;
  throw wrongArgument(call, 'a word for true or false', value);
});

const base64 = define(['String', 'Any', 'String?'], ([action, value, method = 'default'], call) => {
  if (!['encode', 'decode'].includes(action)) throw wrongArgument(call, "'encode' or 'decode'", action);
  if (!['default', 'strict', 'urlsafe'].includes(method))
    throw wrongArgument(call, 'default, strict or urlsafe', method);
  const text = toText(reveal(value));
  if (action === 'decode' && method === 'strict' && !isStrictBase64(text)) throw wrongArgument(call, 'base64', text);
  // The default method skips the letters of the URL-safe alphabet.
  const letters = method === 'default' ? text.replace(/[-_]/g, '') : text;
  let result = action === 'decode' ? decodeText(Buffer.from(letters, 'base64')) : encodeText(text).toString('base64');
  if (action === 'encode' && method === 'default') result = result.replace(/.{1,60}/g, '$&\n');
  if (action === 'encode' && method === 'urlsafe') result = result.replaceAll('+', '-').replaceAll('/', '_');
  return value instanceof Sensitive ? new Sensitive(result) : result;
});

const edge = (test: (text: string, part: string) => boolean) =>
  define(['String', 'Any'], ([text, parts]) => flatten([parts]).some((part) => test(text, toText(part))));

const shellEscape = (value: Value): string =>
  rubyText(value)
    .replace(/[^\w.,:+/@\n-]/gu, '\\$&')
    .replaceAll('\n', "'\n'") || "''";

function baseName(path: string, suffix = ''): string {
  const name = posix.basename(path) || path.slice(0, 1);
  const ending = suffix === '.*' ? posix.extname(name) : suffix;
  return name !== ending && name.endsWith(ending) ? name.slice(0, name.length - ending.length) : name;
}

export const stdlibTextFunctions: FunctionTable = {
  str2bool,
  bool2str: define(['Boolean', 'String?', 'String?'], ([value, yes = 'true', no = 'false']) => (value ? yes : no)),
  bool2num: (args, call) => (str2bool(args, call) ? 1n : 0n),
  num2bool: define(['Any'], ([value]) => toNumber(value) >= 1),
  basename: define(['String', 'String?'], ([path, suffix]) => baseName(path, suffix)),
  dirname: define(['String'], ([path]) => withoutLastSlash(posix.dirname(path.replace(/^\/+/, '/')))),
  extname: define(['String'], ([path]) => posix.extname(path)),
  start_with: edge((text, part) => text.startsWith(part)),
  end_with: edge((text, part) => text.endsWith(part)),
  regexpescape: textFunction(escapeRegexp),
  shell_escape: define(['Any'], ([value]) => shellEscape(value)),
  shell_join: define(['Array'], ([words]) => words.map(shellEscape).join(' ')),
  base64,
  parsejson: parser((text) => parseJson(text)),
  parseyaml: parser((text) => parseRubyYaml(text)),
  to_json: define(['Any'], ([value]) => rubyJson(value)),
  to_json_pretty: define(
    ['Any', 'Boolean?'],
    ([value, skipsUndef]) => `${rubyJson(skipsUndef ? dropValues(value, null) : value, '\n')}\n`,
  ),
  seeded_rand: define(['Integer', 'String'], ([limit, seed]) => seededNumber(limit, seed)),
  fact: define(['String'], ([key], { scope }) => descend(scope.find('facts'), splitKey(key)) ?? null),
  deprecation: define(['String', 'String', 'Boolean?'], ([, message], { scope, at }) => {
    scope.compilation.warn(message, at);
    return null;
  }),
};
