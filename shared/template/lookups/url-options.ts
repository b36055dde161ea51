import type { Dict } from '../../values/value.ts';
import { dict, nullable, oneOf, optional, printed, refuse } from '../filters/signature.ts';
import type { LookupContext } from '../plugin.ts';
import { readOptions, textList, toggle } from './options.ts';

const signature = {
  validate_certs: optional(toggle, true),
  split_lines: optional(toggle, true),
  use_proxy: optional(toggle, true),
  username: nullable(printed),
  password: nullable(printed),
  headers: nullable(dict),
  force: optional(toggle, false),
  timeout: optional((value, what) => Number(printed(value)) || refuse(`${what} must be a number of seconds`), 10),
  http_agent: optional(printed, 'ansible-httpget'),
  force_basic_auth: optional(toggle, false),
  follow_redirects: optional(
    (value, what) =>
      oneOf('urllib2', 'all', 'safe', 'none', 'yes', 'no', 'true', 'false')(printed(value).toLowerCase(), what),
    'urllib2',
  ),
  use_gssapi: optional(toggle, false),
  use_netrc: optional(toggle, true),
  unix_socket: nullable(printed),
  ca_path: nullable(printed),
  unredirected_headers: nullable(textList),
  ciphers: nullable(textList),
};

export type UrlOptions = ReturnType<typeof readOptions<typeof signature>>;

const settingSuffixes: Readonly<Record<string, string>> = {
  http_agent: 'agent',
  unredirected_headers: 'unredir_headers',
};
const onlyInCall = /^(validate_certs|split_lines|use_proxy|username|password|headers)$/;

/** Most options may also be set by an `ansible_lookup_url_*` variable, its namesake in the environment, or `ansible.cfg`. */
function presetOptions(context: LookupContext): Dict {
  const { env, settings } = context.environment;
  const preset: Dict = new Map();
  for (const option of Object.keys(signature).filter((name) => !onlyInCall.test(name))) {
    const suffix = settingSuffixes[option] ?? option;
    const name = `ansible_lookup_url_${suffix}`;
    const key = option === 'http_agent' ? suffix : option;
    const value = context.readVariable(name) ?? env[name.toUpperCase()] ?? settings.urlLookup?.get(key);
    if (value !== undefined) preset.set(option, value);
  }
  return preset;
}

export const readUrlOptions = (given: Dict, context: LookupContext): UrlOptions =>
  readOptions(signature, new Map([...presetOptions(context), ...given]));
