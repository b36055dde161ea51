import { posix } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import type { Reader } from '../../host/api.ts';
import { ModuleFailure, requireSuccess } from '../../host/failure.ts';
import { operand } from '../../host/files/names.ts';
import type { Awaitable, Plan } from '../../host/plan.ts';
import { makeRoomyFolder } from '../../transport/scratch.ts';
import { type Script, sh } from '../../transport/script.ts';
import { decodeText } from '../../utilities/bytes.ts';
import type { PlanContext } from '../api.ts';
import { headerOf, isSuccess, type Response, resolveUrl, send } from './http.ts';
import type { ClientSettings } from './options.ts';

/** Makes a private folder in the host's roomiest place. The caller removes it. */
export const roomyFolder = async (target: Reader): Promise<string> =>
  decodeText(requireSuccess(await target.read(makeRoomyFolder())).stdout).trimEnd();

/** Leaves what a URL gives in the file `body` of a folder on the host. */
export async function downloadInto(
  target: Reader,
  url: string,
  settings: ClientSettings,
  keepIn: Script,
): Promise<void> {
  const response = await send(target.read, { url, method: 'GET' }, settings, { keepIn });
  if (!isSuccess(response)) throw new ModuleFailure(`Failure downloading ${url}, ${response.message}`);
}

/** Gives `use` the word for a private folder on the host that does not exist yet, and removes it afterwards. */
export function withScratch(
  context: PlanContext,
  parent: string | undefined,
  use: (folder: Script) => Awaitable<Plan>,
): Plan {
  const name = `.drover-download-${context.randomBytes(8).toString('hex')}`;
  const within = (place: string, litter: Script): Plan => ({
    next: () => use(sh`${operand(place)}/${name}`),
    ended: () => context.target.read(sh`rm -rf ${litter}`),
  });
  if (parent !== undefined) return within(parent, sh`${operand(parent)}/${name}`);
  return {
    async next() {
      const place = await roomyFolder(context.target);
      return within(place, sh`${place}`);
    },
  };
}

export const nameInUrl = (url: string): string => (resolveUrl(url)?.pathname ?? '').replace(/.*\//, '') || 'index.html';

/** The name for a download into a folder. It never leads out of that folder. */
export function suggestedFileName(response: Pick<Response, 'headers' | 'url'>): string {
  const disposition = headerOf(response, 'content-disposition') ?? '';
  const [, quoted, bare] = /\bfilename\s*=\s*(?:"([^"]*)"|([^;]*))/i.exec(disposition) ?? [];
  const encoded = /\bfilename\*\s*=[^']*'[^']*'([^;]*)/i.exec(disposition)?.[1];
  const name = posix.basename((quoted ?? bare ?? percentDecode(encoded ?? '')).trim());
  return /^\.{0,2}$/.test(name) ? nameInUrl(response.url) : name;
}

/** Runs `use` with a path on the host in place of each URL among `sources`. */
export function withLocalCopies(
  sources: readonly string[],
  settings: ClientSettings & { readonly suffix: string },
  context: PlanContext,
  use: (paths: string[]) => Awaitable<Plan>,
): Awaitable<Plan> {
  const index = sources.findIndex((source) => source.includes('://'));
  const url = sources[index];
  if (url === undefined) return use([...sources]);
  return withScratch(context, undefined, async (keepIn) => {
    await downloadInto(context.target, url, settings, keepIn);
    const rename = sh`file=${keepIn}/package${settings.suffix}; ln -f ${keepIn}/body "$file" && printf %s "$file"`;
    const path = decodeText(requireSuccess(await context.target.read(rename)).stdout);
    return withLocalCopies(sources.with(index, path), settings, context, use);
  });
}
