import type { Reader } from '../../host/api.ts';
import { has } from '../../host/commands.ts';
import { ModuleFailure, NotNative, requireSuccess } from '../../host/failure.ts';
import { printFields, splitByteFields } from '../../host/fields.ts';
import { operand } from '../../host/files/names.ts';
import type { ByteSource } from '../../transport/api.ts';
import { type Script, sh } from '../../transport/script.ts';
import { decodeText } from '../../utilities/bytes.ts';
import { endWithNote, takeNote } from '../output.ts';
import type { ClientSettings } from './options.ts';

// One request and its answer, by curl or GNU wget. All that may be secret reaches them in a private file.

export type Header = readonly [name: string, value: string];

export interface Exchange {
  readonly url: string;
  readonly method: string;
  readonly headers: readonly Header[];
  /** The bytes, or a file on the host. */
  readonly body?: Uint8Array | ByteSource | { readonly path: string } | undefined;
  /** `user:password`, for digest authentication and FTP. */
  readonly login?: string | undefined;
}

export interface Handling {
  /** A word for a private folder, made if need be, in which the answer's body is left as `body`. Otherwise the body is returned. */
  readonly keepIn?: Script | undefined;
  /** A body that is not JSON is of no interest, and stays on the host. */
  readonly onlyJson?: boolean;
}

/** A target's `read`, or its `change` for a request that must not be sent twice. */
export type Channel = Reader['read'];

export interface Answer {
  /** -1 if there was no answer, and null for a protocol other than HTTP. */
  readonly status: number | null;
  readonly reason: string;
  /** With names in lower case. */
  readonly headers: readonly Header[];
  readonly body: Buffer;
}

const isHttp = (url: string) => /^https?:/i.test(url);
const isOnHost = (body: Exchange['body']) => body !== undefined && 'path' in body;

function checkExchange({ url, method, headers, login = '' }: Exchange): void {
  const refuse = (message: string) => new ModuleFailure(message, { url, status: -1 });
  if (/[^!-~\u0080-\uffff]/.test(url)) throw refuse("URL can't contain control characters or spaces.");
  if (!/^(https?|ftp|file):/i.test(url)) throw refuse(`unknown url type: '${url}'`);
  if (!/^[A-Z]+$/.test(method)) {
    throw new ModuleFailure("Parameter 'method' needs to be a single word in uppercase, like GET or POST.");
  }
  for (const [name, value] of [...headers, ['Authorization', login] as const]) {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) throw refuse(`Invalid header name ${JSON.stringify(name)}`);
    if (/[\r\n\0]/.test(value)) throw refuse(`Invalid header value for ${name}: it holds a line break.`);
  }
}

type Setting = readonly [name: string, value: string | number | boolean | undefined];

function configText(entries: readonly Setting[]): string {
  const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  return entries
    .filter(([, value]) => value !== undefined && value !== false)
    .map(([name, value]) => (value === true ? `${name}\n` : `${name} = ${quoted(String(value))}\n`))
    .join('');
}

function curlConfig({ url, method, headers, login, body }: Exchange, settings: ClientSettings): string {
  const { timeout = 10, use_netrc = true } = settings;
  const named = new Set(headers.map(([name]) => name.toLowerCase()));
  const unwanted = ['Accept', 'Expect'].filter((name) => !named.has(name.toLowerCase()));
  return configText([
    ['url', url],
    ['globoff', true],
    ['path-as-is', true],
    ['http1.1', true],
    method === 'HEAD' && !body ? ['head', true] : ['request', isHttp(url) && method],
    ...headers.map(([name, value]): Setting => ['header', value.trim() ? `${name}: ${value}` : `${name};`]),
    ...unwanted.map((name): Setting => ['header', `${name}:`]),
    ['user', login],
    ['digest', login !== undefined && isHttp(url)],
    ['netrc-optional', use_netrc && login === undefined && !named.has('authorization')],
    ['connect-timeout', timeout],
    ['speed-time', timeout],
    ['speed-limit', 1],
    ['insecure', settings.validate_certs === false],
    ['noproxy', settings.use_proxy === false && '*'],
    ['cert', settings.client_cert?.replace(/[\\:]/g, '\\$&')],
    ['key', settings.client_key],
    [settings.ca_path?.endsWith('/') ? 'capath' : 'cacert', settings.ca_path],
    ['ciphers', settings.ciphers?.join(':')],
    ['unix-socket', settings.unix_socket],
  ]);
}

function wgetCommand({ url, method, headers, login, body }: Exchange, settings: ClientSettings): Script | undefined {
  if (!isHttp(url) || login !== undefined || settings.unix_socket) return undefined;
  const values = {
    method,
    timeout: settings.timeout ?? 10,
    certificate: settings.client_cert,
    'private-key': settings.client_key,
    'ca-certificate': settings.ca_path,
    ciphers: settings.ciphers?.join(':'),
  };
  const switches = {
    'check-certificate': settings.validate_certs,
    proxy: settings.use_proxy,
    netrc: settings.use_netrc,
  };
  const words = [
    ...Object.entries(values).flatMap(([name, value]) => (value === undefined ? [] : `--${name}=${value}`)),
    ...Object.entries(switches).flatMap(([name, isOn]) => (isOn === false ? `--no-${name}` : [])),
  ];
  const config = headers.map(([name, value]) => `header = ${name}: ${value}\n`).join('');
  return sh`printf %s ${config} >"$work"/config; printf '%s\\n' ${url} >"$work"/url
  wget --config="$work"/config -i "$work"/url -S --progress=dot:giga --tries=1 --max-redirect=0 --no-hsts --content-on-error \\
    ${words} ${body ? sh`--body-file="$sent"` : []} -O "$work"/body 2>"$work"/log; rc=$?
  sed -n 's/^  \\([^ ]\\)/\\1/p' "$work"/log >"$work"/head; grep -v -e '^ ' -e '^$' -e '^--' -e '^Giving up' "$work"/log | tail -n 1 >"$work"/error
  case $rc in 6|8) rc=0;; 1) grep -q '^HTTP/[^ ]* 3' "$work"/head && rc=0;; esac`;
}

function exchangeScript(exchange: Exchange, settings: ClientSettings, { keepIn, onlyJson }: Handling): Script {
  const { body, method } = exchange;
  const wget = wgetCommand(exchange, settings);
  const place = keepIn
    ? sh`work=${keepIn}; [ -d "$work" ] || mkdir -m 700 "$work" || exit`
    : sh`work=$(mktemp -d "$DROVER_TMP/http-XXXXXX") || exit; trap 'rm -rf "$work"' EXIT`;
  const isJson = sh`grep -Eqi '^content-type:.*(json|javascript)' "$work"/head`;
  const unzip = sh`if [ $rc = 0 ] && [ -s "$work"/body ] && grep -qi '^content-encoding: *gzip' "$work"/head; then
  gzip -dc <"$work"/body >"$work"/plain 2>"$work"/error && mv "$work"/plain "$work"/body; rc=$?; fi`;
  return sh`export LC_ALL=C; ${place}
${isOnHost(body) ? sh`sent=${operand(body.path)}` : body ? sh`sent=$work/sent; cat >"$sent" || exit` : []}
: >"$work"/head; : >"$work"/body
export http_proxy="\${http_proxy:-$HTTP_PROXY}" https_proxy="\${https_proxy:-$HTTPS_PROXY}" no_proxy="\${no_proxy:-$NO_PROXY}"
if ${has('curl')}; then
  printf %s ${curlConfig(exchange, settings)} |
    curl -q -sS -K - ${body ? sh`--data-binary @"$sent"` : []} -D "$work"/head -o "$work"/body 2>"$work"/error; rc=$?
${wget ? sh`elif wget --version 2>/dev/null | grep -q '^GNU Wget 1'; then\n${wget}` : []}
else ${endWithNote('no-client')}
fi
${method === 'HEAD' ? sh`: >"$work"/body` : settings.decompress === false ? [] : unzip}
${printFields(sh`$rc`, '')}; [ $rc = 0 ] || cat "$work"/error
${printFields('')}; tr -d '\\000' <"$work"/head; ${printFields('')}
${keepIn ? [] : sh`if ${onlyJson ? isJson : sh`:`}; then cat "$work"/body; fi`}`;
}

const networkErrors: readonly (readonly [RegExp, string])[] = [
  [/timed out|Timeout was reached|too slow/i, 'timed out'],
  [/Connection refused|Couldn't connect to server|Could not connect to server/, '[Errno 111] Connection refused'],
  [/resolve host/, '[Errno -2] Name or service not known'],
];

function parseAnswer(output: Buffer, url: string): Answer {
  const [, ...fields] = splitByteFields(output, 4);
  const [rc, complaint = '', head = ''] = fields.slice(0, 3).map(decodeText);
  const body = fields[3] ?? Buffer.alloc(0);
  if (rc !== '0') {
    const reason = networkErrors.find(([pattern]) => pattern.test(complaint))?.[1] ?? complaint.trim().split('\n')[0];
    return { status: -1, reason: reason ?? '', headers: [], body: Buffer.alloc(0) };
  }
  // Proxies and interim answers put their own blocks first.
  const block = head.split(/^(?=HTTP\/)/m).at(-1) ?? '';
  const [, status, reason = ''] = /^HTTP\/\S+ (\d+) ?(.*)/.exec(block) ?? [];
  const lines = [...block.replace(/\r?\n[ \t]+/g, ' ').matchAll(/^([^\s:]+):(.*)/gm)];
  const headers = lines.map(([, name = '', value = '']): Header => [name.toLowerCase(), value.trim()]);
  return { status: isHttp(url) ? Number(status ?? -1) : null, reason, headers, body };
}

export async function exchangeWith(channel: Channel, exchange: Exchange, settings: ClientSettings, handling: Handling) {
  checkExchange(exchange);
  const script = exchangeScript(exchange, settings, handling);
  const options = { stdin: isOnHost(exchange.body) ? undefined : exchange.body };
  const reply = takeNote(await channel(script, options));
  if (reply.note) throw new NotNative('This request needs curl on the host.');
  return parseAnswer(requireSuccess(reply).stdout, exchange.url);
}
