import { decodeCharset } from '../../formats/encodings.ts';
import { JsonError, parseJson } from '../../formats/json.ts';
import { converge } from '../../host/converge.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { inspect } from '../../host/files/inspect.ts';
import { baseName, joinPath } from '../../host/files/names.ts';
import { permissionOptions } from '../../host/files/permissions.ts';
import type { Plan } from '../../host/plan.ts';
import { type Script, sh } from '../../transport/script.ts';
import { encodeText } from '../../utilities/bytes.ts';
import type { PlainObject } from '../../values/plain.ts';
import { pyStr } from '../../values/text.ts';
import { isDict, parseBoolean, typeName, type Value } from '../../values/value.ts';
import type { ModuleContext } from '../api.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineAction } from '../define.ts';
import { bytesIn, readContent } from '../files/support/content.ts';
import { encodeBody, encodeMultipart, formType, type Part } from './body.ts';
import { suggestedFileName, withScratch } from './download.ts';
import { cookieText, headerOf, isSuccess, type Request, type Response, resolveUrl, send } from './http.ts';
import { examineDownload, inspectDestination, planKeeping, planPermissions } from './keep.ts';
import { clientOptions } from './options.ts';

const options = {
  ...clientOptions,
  ...permissionOptions,
  url_username: { aliases: ['user'] },
  timeout: { type: 'int', default: 30 },
  dest: { type: 'path' },
  body: { type: 'raw' },
  body_format: { default: 'raw', choices: ['form-urlencoded', 'json', 'raw', 'form-multipart'] },
  src: {},
  method: { default: 'GET' },
  return_content: { type: 'bool', default: false },
  follow_redirects: { default: 'safe', choices: ['all', 'no', 'none', 'safe', 'urllib2', 'yes'] },
  creates: { type: 'path' },
  removes: { type: 'path' },
  status_code: { type: 'list', elements: 'int', default: [200] },
  unix_socket: { type: 'path' },
  remote_src: { type: 'bool', default: false },
  ca_path: { type: 'path' },
} as const;

type Arguments = ArgumentsOf<typeof options>;

const controllerFile = (name: string, { files }: ModuleContext) => readContent(files.find('files', name), files, true);

async function hostFile(path: string, { target }: ModuleContext) {
  const { content } = (await inspect(target, { paths: [{ path, content: true }] })).at(path);
  if (!content) throw new ModuleFailure(`Unable to open source file ${path}`);
  return content;
}

async function partOf(name: string, field: Value, args: Arguments, context: ModuleContext): Promise<Part> {
  if (typeof field === 'string')
    return { name, fileName: undefined, contentType: 'text/plain', content: encodeText(field) };
  const refuse = (cause: string) => new ModuleFailure(`failed to parse body as form-multipart: ${cause}`);
  if (!isDict(field)) throw refuse(`value must be a string, or mapping, cannot be type ${typeName(field)}`);
  const entry = (key: string) => pyStr(field.get(key) ?? '');
  const [path, text] = [entry('filename'), entry('content')];
  if (!path && !text) throw refuse('at least one of filename or content must be provided');
  const guessed = path && (await import('mime/lite')).default.getType(path);
  const contentType = entry('mime_type') || guessed || 'application/octet-stream';
  const described = { name, fileName: path && baseName(path), contentType };
  if (text) return { ...described, content: encodeText(text) };
  const encoding = entry('multipart_encoding') || 'base64';
  if (encoding !== 'base64' && encoding !== '7or8bit') {
    throw refuse("multipart_encoding must be one of dict_keys(['base64', '7or8bit']).");
  }
  const content = args.remote_src ? await hostFile(path, context) : await bytesIn(await controllerFile(path, context));
  return { ...described, content, encoding };
}

async function payloadOf(args: Arguments, context: ModuleContext): Promise<Pick<Request, 'body' | 'contentType'>> {
  const { body, body_format: format, src } = args;
  if (format === 'form-multipart') {
    if (!isDict(body)) throw new ModuleFailure(`body must be mapping, cannot be type ${typeName(body ?? null)}`);
    const parts: Part[] = [];
    for (const [name, field] of body) parts.push(await partOf(pyStr(name), field, args, context));
    const { bytes, contentType } = encodeMultipart(parts, context.randomBytes(16).toString('hex'));
    return { body: bytes, contentType };
  }
  const { bytes, contentType } = encodeBody(body, format);
  if (src === undefined) return { body: bytes, contentType };
  const file = args.remote_src ? { path: src } : (await controllerFile(src, context)).data;
  return { body: file, contentType: contentType ?? formType };
}

function textOf(response: Response): Promise<string> {
  const charset = /charset="?([\w-]+)/i.exec(headerOf(response, 'content-type') ?? '')?.[1] ?? 'utf-8';
  return decodeCharset(response.body, charset);
}

const isJson = (response: Response) =>
  /^[^/;]+\/([^;]*\+)?(json|javascript)\s*(;|,|$)/i.test(headerOf(response, 'content-type') ?? '');

function jsonOf(text: string): Value | undefined {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}

/** A server's header must not pass for one of the fields that steer a run. */
const steeringField = /^(_?ansible_.*|failed|changed|skipped|unreachable|rc|warnings|deprecations|exception|results)$/;

async function describeResponse(response: Response, returnsContent: boolean): Promise<PlainObject> {
  const { url, status, redirected, cookies, message } = response;
  const headers = response.headers
    .map(([name]) => [name.replaceAll('-', '_'), headerOf(response, name) ?? ''] as const)
    .filter(([field]) => !steeringField.test(field));
  const location = headerOf(response, 'location');
  const text = returnsContent || isJson(response) ? await textOf(response) : '';
  return {
    ...Object.fromEntries(headers),
    content: returnsContent ? text : undefined,
    redirected,
    url,
    status,
    location: location && (resolveUrl(location, url)?.href ?? location),
    ...(isSuccess(response) && { cookies_string: cookieText(cookies), cookies: new Map(cookies) }),
    msg: message,
    json: isJson(response) ? jsonOf(text) : undefined,
  };
}

async function call(args: Arguments, request: Request, context: ModuleContext, keepIn?: Script) {
  const started = context.now();
  let response = await send(context.target.change, request, args, { keepIn, onlyJson: !args.return_content });
  const elapsed = Math.floor((context.now() - started) / 1000);
  if (keepIn && (args.return_content || isJson(response))) {
    response = { ...response, body: (await context.target.read(sh`cat ${keepIn}/body`)).stdout };
  }
  const fields = { ...(await describeResponse(response, args.return_content)), elapsed };
  if (args.status_code.includes(response.status ?? 200)) return { response, fields };
  const expected = `[${args.status_code.join(', ')}]`;
  throw new ModuleFailure(`Status code was ${response.status} and not ${expected}: ${response.message}`, fields);
}

async function callAndKeep(args: Arguments, dest: string, request: Request, context: ModuleContext) {
  const known = await inspectDestination(dest, args, ['sha1'], context);
  const existing = known.at(dest).target;
  const isFolder = existing?.kind === 'directory';
  async function callInto(folder: Script): Promise<Plan> {
    const modifiedSince = isFolder ? undefined : existing?.mtime;
    const { response, fields } = await call(args, { ...request, modifiedSince }, context, folder);
    if (response.status === 304)
      return { result: { ...fields, path: dest }, next: () => planPermissions(dest, args, known) };
    const path = isFolder ? joinPath(dest, suggestedFileName(response)) : dest;
    const snapshot = isFolder ? await inspectDestination(path, args, ['sha1'], context) : known;
    const download = await examineDownload(folder, ['sha1'], context);
    return { changed: true, result: { ...fields, path }, next: () => planKeeping(download, path, args, snapshot) };
  }
  return converge(() => withScratch(context, undefined, callInto), context);
}

async function reasonToSkip({ creates, removes }: Arguments, { target }: ModuleContext): Promise<string | undefined> {
  const paths = [creates, removes].flatMap((path) => (path === undefined ? [] : { path }));
  if (paths.length === 0) return undefined;
  const snapshot = await inspect(target, { paths });
  if (creates !== undefined && snapshot.at(creates).target) return `skipped, since '${creates}' exists`;
  return removes !== undefined && !snapshot.at(removes).target
    ? `skipped, since '${removes}' does not exist`
    : undefined;
}

export const uri = defineAction({
  name: 'ansible.legacy.uri',
  writesFile: true,
  needsController: (args) =>
    args.has('src') ? parseBoolean(args.get('remote_src')) !== true : args.get('body_format') === 'form-multipart',
  options,
  mutuallyExclusive: [['body', 'src']],
  skippedWith: { msg: 'This action (uri) does not support check mode.' },
  async run(args, context) {
    const reason = await reasonToSkip(args, context);
    if (reason) return { stdout: reason, stdout_lines: [reason] };
    const request = { url: args.url, method: args.method.toUpperCase(), ...(await payloadOf(args, context)) };
    return args.dest ? callAndKeep(args, args.dest, request, context) : (await call(args, request, context)).fields;
  },
});
