import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expandPaths } from '../../host/expansion.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { inspect } from '../../host/files/inspect.ts';
import { installOptions, validationInOneLine } from '../../host/files/install.ts';
import { listFolder } from '../../host/files/listing.ts';
import { joinPath } from '../../host/files/names.ts';
import { permissionOptions } from '../../host/files/permissions.ts';
import { encodeText } from '../../utilities/bytes.ts';
import { isFile } from '../../utilities/files.ts';
import { decodeEscapes } from '../../utilities/words.ts';
import { pyCompare } from '../../values/compare.ts';
import { compilePattern } from '../../values/regex.ts';
import { parseBoolean } from '../../values/value.ts';
import type { PlanContext } from '../api.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineModule } from '../define.ts';
import { bytesIn, contentOf, readContent } from './support/content.ts';
import { contentDiff, diffLimit } from './support/diff.ts';
import { contentPlan, placementInquiry } from './support/place.ts';
import { planOnPaths } from './support/planning.ts';
import { findSource } from './support/source.ts';

const options = {
  ...permissionOptions,
  ...installOptions,
  src: { required: true },
  dest: { type: 'path', required: true },
  delimiter: {},
  regexp: {},
  remote_src: { type: 'bool', default: true },
  ignore_hidden: { type: 'bool', default: false },
  decrypt: { type: 'bool', default: true },
  follow: { type: 'bool', default: false },
} as const;

type Arguments = ArgumentsOf<typeof options>;

function chooseNames({ regexp, ignore_hidden }: Arguments, names: readonly string[]): string[] {
  const pattern = regexp === undefined ? undefined : compilePattern(regexp);
  return names
    .filter((name) => (!pattern || pattern.search(name)) && !(ignore_hidden && name.startsWith('.')))
    .sort((a, b) => pyCompare(a, b));
}

async function hostFragments(args: Arguments, src: string, { target }: PlanContext): Promise<Buffer[]> {
  const { entries, complaints } = await listFolder(target, src, 1);
  const names = entries.map(({ name }) => name);
  const paths = chooseNames(args, names).map((name) => joinPath(src, name));
  const snapshot = await inspect(target, { paths: [{ path: src }, ...paths.map((path) => ({ path, content: true }))] });
  const folder = snapshot.at(src).target;
  if (!folder) throw new ModuleFailure(`Source (${src}) does not exist`);
  if (folder.kind !== 'directory') throw new ModuleFailure(`Source (${src}) is not a directory`);
  if (complaints.length > 0) throw new ModuleFailure(`Source (${src}) is not readable: ${complaints[0]}`);
  return paths.flatMap((path) => {
    const { content, target: status } = snapshot.at(path);
    if (!content && status?.kind === 'file') throw new ModuleFailure(`[Errno 13] Permission denied: '${path}'`);
    return content ? [content] : [];
  });
}

async function controllerFragments(args: Arguments, context: PlanContext): Promise<Buffer[]> {
  const { path: folder, status } = findSource(context, 'files', args.src);
  if (!status.isDirectory()) throw new ModuleFailure(`Source (${folder}) is not a directory`);
  const fragments: Buffer[] = [];
  for (const path of chooseNames(args, readdirSync(folder)).map((name) => join(folder, name))) {
    if (!isFile(path)) continue;
    fragments.push(await bytesIn(await readContent(path, context.files, args.decrypt)));
  }
  return fragments;
}

/** Each fragment starts on a line of its own, and so does the delimiter between two. */
function joinFragments(fragments: readonly Buffer[], { delimiter, remote_src }: Arguments): Buffer {
  let text = encodeText(delimiter ?? '').toString('latin1');
  const newline = Buffer.from('\n');
  return Buffer.concat(
    fragments.flatMap((fragment, index) => {
      if (index === fragments.length - 1) return [fragment];
      const isGiven = text !== '';
      // Ansible decodes what it decoded for the fragment before. On the controller it adds a newline in any case.
      text = decodeEscapes(text, 'bytes');
      const between = Buffer.from(!isGiven || (remote_src && text.endsWith('\n')) ? text : `${text}\n`, 'latin1');
      return fragment.at(-1) === newline[0] ? [fragment, between] : [fragment, newline, between];
    }),
  );
}

export const assemble = defineModule({
  loginPaths: (args) => (args.get('remote_src') ? [] : ['dest']),
  ignoresAccounts: true,
  name: 'ansible.legacy.assemble',
  writesFile: true,
  needsController: (args) => parseBoolean(args.get('remote_src')) === false,
  options,
  async plan(args, context) {
    const { dest, remote_src } = args;
    const [src = args.src] = remote_src ? await expandPaths(context.target, [args.src]) : [];
    const placement = { ...args, force: true, isDerived: remote_src };
    // The fragments are read last, so that they are no older than the file that they replace.
    return planOnPaths(context.target, placementInquiry(placement, undefined, diffLimit(context)), async (snapshot) => {
      const fragments = await (remote_src ? hostFragments(args, src, context) : controllerFragments(args, context));
      const content = contentOf(joinFragments(fragments, args));
      const { work } = contentPlan(placement, { content }, snapshot, context);
      const subject = snapshot.at(dest);
      const result = { src, dest, checksum: content.sha1, md5sum: content.md5() };
      if (remote_src) return { work, subject, result: { ...result, msg: 'OK' }, failed: validationInOneLine };
      return { work, subject, result, diff: () => contentDiff(subject, content, src, context)[0] };
    });
  },
});
