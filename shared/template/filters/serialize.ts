import { dumpJson, parseJson } from '../../formats/json.ts';
import { parseYaml, parseYamlAll } from '../../formats/yaml.ts';
import { dumpYaml } from '../../formats/yaml-dump.ts';
import { decodeText } from '../../utilities/bytes.ts';
import { isDict, isList, type Value } from '../../values/value.ts';
import type { Filter } from '../plugin.ts';
import {
  anything,
  type Bound,
  byNameOnly,
  bytes,
  define,
  defined,
  flag,
  items,
  nullable,
  oneOf,
  optional,
  orNone,
  printed,
  type Reader,
  real,
  refuse,
  rest,
  size,
  text,
} from './signature.ts';

function deeplyDefined(value: Value): Value {
  if (isList(value) || isDict(value)) for (const item of value.values()) deeplyDefined(item);
  return defined(value);
}

const indentation: Reader<string | number> = (value, what) => (typeof value === 'string' ? value : size(value, what));

function separatorPair(value: Value, what: string): [string, string] {
  const [item, key, ...more] = items(value).map((separator) => text(separator, what));
  return item === undefined || key === undefined || more.length > 0
    ? refuse(`${what} must be two strings`)
    : [item, key];
}

/** The last five change nothing for values that can be written at all. */
const jsonParameters = {
  ensure_ascii: optional(flag, true),
  allow_nan: optional(flag, true),
  profile: nullable(oneOf('tagless')),
  check_circular: optional(flag),
  skipkeys: optional(flag),
  vault_to_text: optional(flag),
  preprocess_unsafe: optional(flag),
};

interface JsonLayout {
  readonly indent: string | number | null | undefined;
  readonly sort_keys: boolean;
  readonly separators: [string, string] | undefined;
}

function toJson(input: Value, args: Bound<typeof jsonParameters> & JsonLayout): string {
  const { indent, separators, sort_keys: sortKeys, ensure_ascii: ensureAscii } = args;
  const json = dumpJson(input, { indent, separators, sortKeys, ensureAscii });
  if (!args.allow_nan && /NaN|Infinity/.test(json.replace(/"(?:[^"\\]+|\\.)*"/g, '')))
    refuse('JSON cannot hold NaN or infinity');
  return json;
}

const yamlParameters = {
  width: nullable(real),
  default_style: nullable(oneOf('', "'", '"', '|', '>')),
  sort_keys: optional(flag, true),
  explicit_start: optional(flag, false),
  explicit_end: optional(flag, false),
};

const toYaml = (
  input: Value,
  args: Bound<typeof yamlParameters> & { indent: number | undefined },
  flowStyle?: boolean,
): string =>
  dumpYaml(input, {
    indent: args.indent,
    width: args.width,
    flowStyle,
    anchors: true,
    scalarStyle: args.default_style,
    sortKeys: args.sort_keys,
    explicitStart: args.explicit_start,
    explicitEnd: args.explicit_end,
  });

export const serializeFilters: Record<string, Filter> = {
  to_json: define(
    deeplyDefined,
    {
      byNameOnly,
      indent: nullable(indentation),
      sort_keys: optional(flag, false),
      separators: nullable(separatorPair),
      ...jsonParameters,
    },
    toJson,
  ),
  to_nice_json: define(
    deeplyDefined,
    {
      indent: optional(orNone(indentation), 4),
      sort_keys: optional(flag, true),
      byNameOnly,
      separators: optional(printed),
      ...jsonParameters,
    },
    (input, args) => toJson(input, { ...args, separators: [',', ': '] }),
  ),
  tojson: define(deeplyDefined, { indent: nullable(indentation) }, (input, { indent }) =>
    dumpJson(input, { indent, sortKeys: true }).replace(/[<>&']/g, (mark) => `\\u00${mark.charCodeAt(0).toString(16)}`),
  ),
  from_json: define(anything, {}, (input) =>
    parseJson(typeof input === 'string' ? input : decodeText(bytes(input, 'the input'))),
  ),
  // Ansible drops any further unnamed arguments of these two, and playbooks do pass them.
  to_yaml: define(
    deeplyDefined,
    { dropped: rest, indent: nullable(size), default_flow_style: nullable(flag), ...yamlParameters },
    (input, args) => toYaml(input, args, args.default_flow_style),
  ),
  to_nice_yaml: define(
    deeplyDefined,
    {
      indent: optional(orNone(size), 4),
      dropped: rest,
      default_flow_style: optional(orNone(flag), false),
      ...yamlParameters,
    },
    (input, args) => toYaml(input, args, args.default_flow_style),
  ),
  from_yaml: define(anything, {}, (input) => (typeof input === 'string' ? parseYaml(input) : input)),
  from_yaml_all: define(anything, {}, (input) => (typeof input === 'string' ? parseYamlAll(input) : (input ?? []))),
};
