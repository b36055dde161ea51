import { unescape as percentDecode } from 'node:querystring';
import { NotNative } from '../../host/failure.ts';
import { pyStr } from '../../values/text.ts';
import { type Answer, type Channel, type Exchange, exchangeWith, type Handling, type Header } from './exchange.ts';
import type { ClientSettings } from './options.ts';

// Redirects, cookies and password challenges, decided here so that curl and wget behave alike.

export interface Request extends Pick<Exchange, 'url' | 'method' | 'body'> {
  /** Unless the task's own headers say otherwise. */
  readonly contentType?: string | undefined;
  /** In seconds. Ignored with `force`. */
  readonly modifiedSince?: number | undefined;
}

export interface Response extends Answer {
  /** After redirects. */
  readonly url: string;
  readonly redirected: boolean;
  readonly cookies: ReadonlyMap<string, string>;
  readonly message: string;
}

interface Cookie {
  readonly name: string;
  readonly value: string;
  readonly from: URL;
  readonly isSecure: boolean;
}

const mostRedirects = 10;

export const headerOf = ({ headers }: Pick<Answer, 'headers'>, name: string): string | undefined =>
  headers
    .filter(([given]) => given.toLowerCase() === name)
    .map(([, value]) => value)
    .join(', ') || undefined;

export const isSuccess = ({ status }: Answer): boolean => status === null || (status >= 200 && status < 300);
export const resolveUrl = (url: string, base?: string): URL | undefined =>
  URL.canParse(url, base) ? new URL(url, base) : undefined;

const without = (headers: readonly Header[], names: readonly string[]) =>
  headers.filter(([name]) => !names.some((unwanted) => unwanted.toLowerCase() === name.toLowerCase()));
const withHeader = (headers: readonly Header[], header: Header) => [...without(headers, [header[0]]), header];
const basicHeader = (login: string): Header => ['Authorization', `Basic ${Buffer.from(login).toString('base64')}`];

function firstExchange(request: Request, settings: ClientSettings) {
  const [, scheme, userInfo, rest] = /^(https?:\/\/)([^/?#]*)@(.*)/is.exec(request.url) ?? [];
  const url = userInfo === undefined ? request.url : `${scheme}${rest}`;
  const { url_username, url_password = '', force } = settings;
  const inUrl = userInfo === undefined ? undefined : percentDecode(userInfo.includes(':') ? userInfo : `${userInfo}:`);
  const login = url_username ? `${url_username}:${url_password}` : inUrl;
  const headers: Header[] = [
    ['User-Agent', settings.http_agent ?? 'ansible-httpget'],
    ['Accept-Encoding', 'identity'],
  ];
  if (request.contentType) headers.push(['Content-Type', request.contentType]);
  if (!request.body && /^(POST|PUT|PATCH)$/.test(request.method)) headers.push(['Content-Length', '0']);
  if (force) headers.push(['Cache-Control', 'no-cache']);
  else if (request.modifiedSince !== undefined) {
    headers.push(['If-Modified-Since', new Date(request.modifiedSince * 1000).toUTCString()]);
  }
  const given = [...(settings.headers ?? [])].map(([name, value]): Header => [pyStr(name), pyStr(value)]);
  if (login !== undefined && settings.force_basic_auth) given.push(basicHeader(login));
  const exchange: Exchange = {
    url,
    method: request.method,
    body: request.body,
    headers: given.reduce(withHeader, headers),
    login: /^ftp:/i.test(url) ? login : undefined,
  };
  return { exchange, login: settings.force_basic_auth ? undefined : login };
}

/** The request that a redirect asks for. Undefined if it is not to be followed. */
function redirectOf(exchange: Exchange, answer: Answer, settings: ClientSettings): Exchange | undefined {
  const { follow_redirects: policy = 'urllib2', unredirected_headers = [] } = settings;
  const { method } = exchange;
  const location = headerOf(answer, 'location');
  const next = location === undefined ? undefined : resolveUrl(location, exchange.url);
  if (!next || !/^(https?|ftp):$/.test(next.protocol)) return undefined;
  const keepsMethod = answer.status === 307 || answer.status === 308;
  if (!keepsMethod && ![301, 302, 303].includes(answer.status ?? 0)) return undefined;
  const isSafe = method === 'GET' || method === 'HEAD';
  const follows = { all: true, yes: true, safe: isSafe, urllib2: isSafe || (method === 'POST' && !keepsMethod) }[
    policy
  ];
  if (!follows) return undefined;
  const headers = without(exchange.headers, unredirected_headers);
  if (keepsMethod) return { url: next.href, method, headers, body: exchange.body };
  const becomesGet = method !== 'HEAD' && (answer.status !== 301 || method === 'POST');
  return {
    url: next.href,
    method: becomesGet ? 'GET' : method,
    headers: without(headers, ['content-length', 'content-type', 'transfer-encoding']),
  };
}

function cookiesIn({ headers }: Answer, from: URL | undefined): Cookie[] {
  return headers.flatMap(([header, text]) => {
    const [, name, value = ''] = /^([^=;]+)=([^;]*)/.exec(text) ?? [];
    if (header !== 'set-cookie' || !name || !from) return [];
    return { name: name.trim(), value: value.trim(), from, isSecure: /;\s*secure\s*(;|$)/i.test(text) };
  });
}

export const cookieText = (cookies: ReadonlyMap<string, string>): string =>
  [...cookies].map(([name, value]) => `${name}=${value}`).join('; ');
const byName = (cookies: readonly Cookie[]) => new Map(cookies.map(({ name, value }) => [name, value]));

function withCookies(exchange: Exchange, jar: readonly Cookie[]): Exchange {
  const url = resolveUrl(exchange.url);
  const due = jar.filter(
    ({ from, isSecure }) => from.hostname === url?.hostname && (!isSecure || url.protocol === 'https:'),
  );
  if (due.length === 0 || headerOf(exchange, 'cookie')) return exchange;
  return { ...exchange, headers: [...exchange.headers, ['Cookie', cookieText(byName(due))]] };
}

function answerChallenge(exchange: Exchange, answer: Answer, login: string): Exchange | undefined {
  const challenge = answer.status === 401 ? (headerOf(answer, 'www-authenticate') ?? '') : '';
  if (/\bdigest /i.test(challenge)) return { ...exchange, login };
  return /\bbasic\b/i.test(challenge)
    ? { ...exchange, headers: withHeader(exchange.headers, basicHeader(login)) }
    : undefined;
}

function messageFor(answer: Answer): string {
  if (answer.status === -1) return `Request failed: <urlopen error ${answer.reason}>`;
  if (!isSuccess(answer)) return `HTTP Error ${answer.status}: ${answer.reason}`;
  return `OK (${headerOf(answer, 'content-length') ?? 'unknown'} bytes)`;
}

export async function send(
  channel: Channel,
  request: Request,
  settings: ClientSettings,
  handling: Handling = {},
): Promise<Response> {
  if (settings.use_gssapi) throw new NotNative('Native requests do not support "use_gssapi".');
  const first = firstExchange(request, settings);
  const home = resolveUrl(first.exchange.url);
  const jar: Cookie[] = [];
  const perform = async (exchange: Exchange) => {
    const answer = await exchangeWith(channel, withCookies(exchange, jar), settings, handling);
    jar.push(...cookiesIn(answer, resolveUrl(exchange.url)));
    return answer;
  };
  for (let exchange = first.exchange, redirects = 0; ; redirects++) {
    let answer = await perform(exchange);
    const here = resolveUrl(exchange.url);
    // The password is for the server that the task names, not for wherever that one points.
    const isHome = here?.host === home?.host && (here?.protocol === home?.protocol || here?.protocol === 'https:');
    const retry = first.login !== undefined && isHome && answerChallenge(exchange, answer, first.login);
    if (retry) answer = await perform(retry);
    const next = redirects < mostRedirects && redirectOf(exchange, answer, settings);
    if (!next) {
      const url = redirects > 0 ? exchange.url : request.url;
      return { ...answer, url, redirected: redirects > 0, cookies: byName(jar), message: messageFor(answer) };
    }
    exchange = next;
  }
}
