import { posix } from 'node:path';
import type { Reader } from '../../host/api.ts';
import { has } from '../../host/commands.ts';
import { ModuleFailure, NotNative } from '../../host/failure.ts';
import type { Basis } from '../../host/files/effects.ts';
import { entriesIn, entriesScript } from '../../host/files/entries.ts';
import { inspect } from '../../host/files/inspect.ts';
import { installWork } from '../../host/files/install.ts';
import { folderOf } from '../../host/files/names.ts';
import { followed } from '../../host/files/path-state.ts';
import { fileGuards, guarded, sha1Of } from '../../host/guard.ts';
import type { Plan, Work } from '../../host/plan.ts';
import { precededBy } from '../../host/plan.ts';
import { ask, requireNative } from '../../host/reading.ts';
import { sh } from '../../transport/script.ts';
import { encodeText } from '../../utilities/bytes.ts';
import type { Value } from '../../values/value.ts';
import { defineModule } from '../define.ts';
import { planRefresh } from './apt-get.ts';
import { refreshOptions } from './apt-options.ts';
import { editSources, parseSource, sourcesFolder, suggestedName } from './apt-sources.ts';

type Sources = ReadonlyMap<string, string>;

async function readSources(target: Reader): Promise<Map<string, string>> {
  const { apt, files } = await ask(target, {
    apt: has('apt-get'),
    files: entriesScript(sh`/etc/apt/sources.list ${sourcesFolder}/*.list`),
  });
  requireNative(apt, 'apt_repository', 'apt-get');
  const entries = entriesIn(files.stdout, () => new ModuleFailure(files.stderr.trim()));
  return new Map(entries.flatMap(({ name, text }) => (text === undefined ? [] : [[name, text]])));
}

/** Gives files these texts, if they still hold those of `before`. An empty text removes one. `mode` is for new files. */
async function writingWork(texts: Sources, before: Sources, mode: Value, target: Reader): Promise<Plan['work']> {
  if (texts.size === 0) return undefined;
  const snapshot = await inspect(target, { paths: [...texts.keys()].map((path) => ({ path })) });
  const workFor = ([named, text]: [string, string]): Work => {
    const { path, own } = followed(snapshot.at(named));
    const old = before.get(named);
    const basis: Basis = own && old !== undefined ? { sha1: sha1Of(encodeText(old)) } : 'absent';
    if (!text) return { commands: guarded(fileGuards([{ path, basis }]), [{ script: sh`rm -f ${named}` }]) };
    const file = { path, source: encodeText(text), replaces: own, wanted: own ? {} : { mode }, basis };
    return precededBy([{ script: sh`mkdir -p ${folderOf(path)}` }], installWork([file], {}, snapshot));
  };
  return () => [...texts].map(workFor);
}

export const aptRepository = defineModule({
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
  async plan(args, context) {
    const { repo, state } = args;
    if (!repo) throw new ModuleFailure("Please set argument 'repo' to a non-empty value");
    if (repo.startsWith('ppa:')) throw new NotNative('The native apt_repository module does not look up PPAs.');
    const source = parseSource(repo);
    const { target } = context;
    const home = posix.resolve(sourcesFolder, `${args.filename ?? suggestedName(source)}.list`);
    const mode = args.mode ?? '0644';

    const before = await readSources(target);
    const edits = editSources(before, source, state === 'present', home);

    /** Puts back the files that nobody else has edited since, and takes our line out of the others. */
    async function planUndoing(failure: ModuleFailure): Promise<Plan> {
      const now = await readSources(target);
      const reverted = editSources(now, source, state !== 'present', home);
      const texts = [...edits].map(([path, written]): [string, string] => {
        const text = now.get(path) ?? '';
        return [path, text === written ? (before.get(path) ?? '') : (reverted.get(path) ?? text)];
      });
      return { work: await writingWork(new Map(texts), now, mode, target), next: () => Promise.reject(failure) };
    }

    const refresh = () => planRefresh(args, context, { refreshed: () => ({}), gaveUp: planUndoing });
    const paths = [...edits.keys()];
    const sources_added = paths.filter((path) => !before.get(path));
    const sources_removed = paths.filter((path) => !edits.get(path));
    return {
      work: await writingWork(edits, before, mode, target),
      result: { repo, sources_added, sources_removed, state, diff: [] },
      diff: () =>
        [...edits].map(([path, after]) => ({
          before: before.get(path) ?? '',
          after,
          before_header: before.has(path) ? path : '/dev/null',
          after_header: after ? path : '/dev/null',
        })),
      next: edits.size > 0 && args.update_cache ? refresh : undefined,
    };
  },
});
