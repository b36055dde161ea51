import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { describeError } from '../../utilities/diagnostic.ts';
import { readSourceFile } from '../../utilities/files.ts';
import { checkResultSize, maxResultSize } from '../../values/text.ts';
import { refuse } from '../filters/signature.ts';
import type { UrlOptions } from './url-options.ts';

type Strings = Readonly<Record<string, string>>;

const maxRedirects = 10;
const basicAuth = (user: string, password: string): string =>
  `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
const authOf = ({ username, password }: URL): string | undefined =>
  username ? basicAuth(decodeURIComponent(username), decodeURIComponent(password)) : undefined;

function netrcAuth({ hostname }: URL, env: Strings): string | undefined {
  const path = env.NETRC ?? join(env.HOME ?? homedir(), '.netrc');
  const entries = existsSync(path) ? readFileSync(path, 'utf8').split(/(?<!\S)(?=machine\s|default\s)/) : [];
  const words = entries
    .map((entry) => entry.trim().split(/\s+/))
    .find(([kind, host]) => kind === 'default' || (kind === 'machine' && host === hostname));
  const after = (word: string) => (words?.includes(word) ? words[words.indexOf(word) + 1] : undefined);
  const [login, password] = [after('login'), after('password')];
  return login && password ? basicAuth(login, password) : undefined;
}

function proxyFor({ protocol, hostname, host }: URL, env: Strings): URL | undefined {
  const setting = (name: string) => env[name] ?? env[name.toUpperCase()] ?? '';
  const proxy = setting(`${protocol.slice(0, -1)}_proxy`);
  const exempt = setting('no_proxy')
    .split(',')
    .map((name) => name.trim().replace(/^\./, ''));
  if (!proxy || exempt.some((name) => name === '*' || name === host || `.${hostname}`.endsWith(`.${name}`)))
    return undefined;
  return new URL(proxy.includes('://') ? proxy : `http://${proxy}`);
}

async function send(url: URL, headers: Strings, options: UrlOptions, env: Strings): Promise<IncomingMessage> {
  const timeout = options.timeout * 1000;
  const isSecure = url.protocol === 'https:';
  const proxy = options.use_proxy && !options.unix_socket ? proxyFor(url, env) : undefined;
  const request = (isSecure ? httpsRequest : httpRequest)(url, {
    agent: proxy ? new (isSecure ? HttpsProxyAgent : HttpProxyAgent)(proxy, { timeout }) : false,
    rejectUnauthorized: options.validate_certs,
    ca: options.ca_path && readFileSync(options.ca_path),
    ciphers: options.ciphers?.join(':'),
    socketPath: options.unix_socket,
    auth: null,
    headers,
    timeout,
  });
  // A refusal by the proxy would otherwise pass for the server's answer.
  request.on('proxyConnect', ({ statusCode }: IncomingMessage) => {
    if (isSecure && statusCode !== 200) request.destroy(new Error(`the proxy answered ${statusCode}`));
  });
  request.on('timeout', () => request.destroy(new Error('timed out'))).end();
  const [response] = await once(request, 'response');
  return response;
}

async function readBody(response: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    size += chunk.length;
    checkResultSize(size);
    chunks.push(chunk);
  }
  const body = Buffer.concat(chunks);
  return response.headers['content-encoding'] === 'gzip' ? gunzipSync(body, { maxOutputLength: maxResultSize }) : body;
}

async function follow(start: URL, given: Strings, options: UrlOptions, env: Strings): Promise<Buffer> {
  const headers: Record<string, string> = {
    'user-agent': options.http_agent,
    ...(options.force && { 'cache-control': 'no-cache' }),
  };
  const login = options.username === undefined ? authOf(start) : basicAuth(options.username, options.password ?? '');
  const upFront = login ? options.force_basic_auth && login : options.use_netrc && netrcAuth(start, env);
  if (upFront) headers.authorization = upFront;
  for (const [name, value] of Object.entries(given)) headers[name.toLowerCase()] = value;
  let url = start;
  for (let requests = 0; requests <= maxRedirects; requests++) {
    if (!/^https?:$/.test(url.protocol)) refuse(`${url.protocol} addresses are not supported`);
    const response = await send(url, headers, options, env);
    const { statusCode = 0, statusMessage } = response;
    const { location } = response.headers;
    if (statusCode < 300) return readBody(response);
    response.destroy();
    if (statusCode === 401 && login && !headers.authorization && url.origin === start.origin)
      headers.authorization = login;
    else if (statusCode < 400 && location && !/^(none|no|false)$/.test(options.follow_redirects)) {
      url = new URL(location, url);
      for (const name of options.unredirected_headers ?? []) delete headers[name.toLowerCase()];
      if (url.origin !== start.origin) delete headers.authorization;
    } else refuse(`HTTP Error ${statusCode}: ${statusMessage}`);
  }
  return refuse(`more than ${maxRedirects} redirects`);
}

/** Credentials go to the first address's origin only, and stay out of messages. */
export async function download(address: string, headers: Strings, options: UrlOptions, env: Strings): Promise<Buffer> {
  try {
    const url = new URL(address);
    return url.protocol === 'file:' ? readSourceFile(fileURLToPath(url)) : await follow(url, headers, options, env);
  } catch (error) {
    const cause = describeError(error);
    const lead = cause.startsWith('HTTP Error') ? 'Received HTTP error for' : 'Failed lookup url for';
    return refuse(`${lead} ${address.replace(/\/\/[^/]*@/, '//')} : ${cause}`);
  }
}
