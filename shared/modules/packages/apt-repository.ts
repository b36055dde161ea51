import { posix } from 'node:path';
import { ask, has, requireNative } from '../../host/commands.ts';
import { ModuleFailure, NotNative } from '../../host/failure.ts';
import { followed, inspect } from '../../host/files/inspect.ts';
import { installWork, precededBy } from '../../host/files/install.ts';
import { folderOf } from '../../host/files/names.ts';
import { perform } from '../../host/plan.ts';
import { sh } from '../../transport/script.ts';
import { encodeText } from '../../utilities/bytes.ts';
import type { Value } from '../../values/value.ts';
import type { ModuleContext } from '../api.ts';
import { defineAction } from '../define.ts';
import { refreshLists } from './apt-get.ts';
import { refreshOptions } from './apt-options.ts';
import { editSources, parseSource, sourcesFolder, suggestedName } from './apt-sources.ts';

async function readSources({ target }: ModuleContext): Promise<Map<string, string>> {
  const { apt, files } = await ask(target, {
    apt: has('apt-get'),
    files: sh`set --; for file in /etc/apt/sources.list ${sourcesFolder}/*.list; do [ ! -f "$file" ] || set -- "$@" "$file"; done
(for file do printf '%s\\000' "$file"; cat "$file" || exit; printf '\\000'; done)`,
  });
  requireNative(apt, 'apt_repository', 'apt-get');
  if (files.rc !== 0) throw new ModuleFailure(files.stderr.trim());
  return new Map([...files.stdout.matchAll(/([^\0]*)\0([^\0]*)\0/g)].map(([, path = '', text = '']) => [path, text]));
}

/** `mode` is for new files. */
async function writeSources(texts: ReadonlyMap<string, string>, mode: Value, { target }: ModuleContext) {
  const snapshot = await inspect(target, { paths: [...texts.keys()].map((path) => ({ path })) });
  for (const [named, text] of texts) {
    const { path, own } = followed(snapshot.at(named));
    const file = { path, source: Buffer.from(encodeText(text)), replaces: own, wanted: own ? {} : { mode } };
    const work = text
      ? precededBy([{ script: sh`mkdir -p ${folderOf(path)}` }], installWork([file], {}, snapshot))
      : { steps: [{ script: sh`rm -f ${named}` }] };
    await perform(target, work);
  }
}

export const aptRepository = defineAction({
  name: 'apt_repository',
  options: {
    ...refreshOptions,
    repo: { required: true },
    state: { default: 'present', choices: ['absent', 'present'] },
    mode: { type: 'raw' },
    update_cache: { type: 'bool', default: true, aliases: ['update-cache'] },
    filename: {},
    install_python_apt: { type: 'bool', default: true },
    validate_certs: { type: 'bool', default: true },
    codename: {},
  },
  supportsCheckMode: true,
  async run(args, context) {
    const { repo, state } = args;
    if (!repo) throw new ModuleFailure("Please set argument 'repo' to a non-empty value");
    if (repo.startsWith('ppa:')) throw new NotNative('The native apt_repository module does not look up PPAs.');
    const source = parseSource(repo);
    const before = await readSources(context);
    const home = posix.resolve(sourcesFolder, `${args.filename ?? suggestedName(source)}.list`);
    const edits = editSources(before, source, state === 'present', home);
    const paths = [...edits.keys()];
    const mode = args.mode ?? '0644';
    if (paths.length > 0 && !context.checkMode) {
      await writeSources(edits, mode, context);
      try {
        if (args.update_cache) await refreshLists(args, context);
      } catch (error) {
        const originals = new Map(paths.map((path) => [path, before.get(path) ?? '']));
        if (error instanceof ModuleFailure) await writeSources(originals, mode, context);
        throw error;
      }
    }
    const diff = [...edits].map(([path, after]) => ({
      before: before.get(path) ?? '',
      after,
      before_header: before.has(path) ? path : '/dev/null',
      after_header: after ? path : '/dev/null',
    }));
    return {
      changed: paths.length > 0,
      repo,
      sources_added: paths.filter((path) => !before.get(path)),
      sources_removed: paths.filter((path) => !edits.get(path)),
      state,
      diff: context.diffMode ? diff : [],
    };
  },
});
