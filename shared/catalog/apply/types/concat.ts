import { statSync } from 'node:fs';
import { ModuleFailure } from '../../../host/failure.ts';
import { inspect } from '../../../host/files/inspect.ts';
import { bytesIn, readContent } from '../../../modules/files/support/content.ts';
import { memoized } from '../../../utilities/cache.ts';
import { groupBy } from '../../../utilities/groups.ts';
import type { Value } from '../../../values/value.ts';
import type { CatalogResource } from '../../api.ts';
import { cleanPath, Parameters, referenceTo } from '../parameters.ts';
import type { Host, Neighbours, ResourceType } from '../resource.ts';
import { type Assembly, assemble, type Fragment, formats } from '../texts/concat.ts';
import { file } from './file.ts';
import { isUrl, readSources } from './file-source.ts';

// The two types of the concat module. A fragment does nothing by itself: its file gathers it.

const tagOf = (resource: CatalogResource) => new Parameters(resource).texts('tag')?.join(' ');

function readFragment(parameters: Parameters) {
  const order = parameters.text('order') ?? '10';
  const [target, content, sources] = [parameters.text('target'), parameters.bytes('content'), readSources(parameters)];
  const { resource, name } = parameters;
  const tag = tagOf(resource);
  if (/[:\n/]/.test(order)) throw parameters.invalid('order', 'text without "/", ":" and line breaks');
  if ((target ?? tag) === undefined) throw parameters.fault('target or tag is required.');
  if ((content === undefined) === (parameters.value('source') === undefined)) {
    throw parameters.fault('exactly one of content and source is required.');
  }
  if (sources.some(isUrl)) throw parameters.invalid('source', 'a file, not a URL');
  return { resource, name, order, target, tag, content, sources };
}

type Declared = ReturnType<typeof readFragment>;

const indexOfFragments = memoized((resources: readonly CatalogResource[]) => {
  const all = resources.map((resource) => readFragment(new Parameters(resource)));
  return { byTarget: groupBy(all, ({ target }) => target), byTag: groupBy(all, ({ tag }) => tag) };
});

function fragmentsOf(resource: CatalogResource, neighbours: Neighbours): Declared[] {
  const { byTarget, byTag } = indexOfFragments(neighbours.ofType('Concat_fragment'));
  const [path, tag] = [new Parameters(resource, 'path').name, tagOf(resource)];
  const found = [byTarget.get(path), byTarget.get(resource.title), tag === undefined ? [] : byTag.get(tag)];
  return [...new Set(found.flatMap((some) => some ?? []))];
}

const gathered = memoized((neighbours: Neighbours): ReadonlySet<CatalogResource> => {
  const all = neighbours.ofType('Concat_file').flatMap((resource) => fragmentsOf(resource, neighbours));
  return new Set(all.map(({ resource }) => resource));
});

async function withContents(host: Host, declared: readonly Declared[], { findFile }: Neighbours): Promise<Fragment[]> {
  const paths = declared.flatMap(({ sources }) => sources).filter((source) => source.startsWith('/'));
  const queries = paths.map((path) => ({ path, content: true }));
  const snapshot = paths.length > 0 ? await inspect(host.target, { paths: queries }) : undefined;

  async function read({ sources }: Declared): Promise<Buffer> {
    for (const source of sources) {
      const onHost = source.startsWith('/') ? snapshot?.at(source) : undefined;
      const here = onHost ? undefined : findFile(source);
      if (onHost?.content) return onHost.content;
      if (here !== undefined && statSync(here).isFile()) return bytesIn(await readContent(here, host.files, false));
      if (onHost?.own ?? here) throw new ModuleFailure(`The source ${source} is not a readable file.`);
    }
    throw new ModuleFailure(`Could not retrieve source(s) ${sources.join(', ')}`);
  }

  const fragments: Fragment[] = [];
  for (const one of declared) fragments.push({ ...one, content: one.content ?? (await read(one)) });
  return fragments;
}

export const concatFragment: ResourceType = (parameters, neighbours) => {
  const { resource, target, tag } = readFragment(parameters);
  return {
    plan(host) {
      if (!gathered(neighbours).has(resource)) {
        host.warn(`${referenceTo(resource)} goes into no file: the catalog has no concat for '${target ?? tag}'.`);
      }
      return {};
    },
  };
};

const ofTheFile =
  `owner group mode replace backup validate_cmd show_diff selinux_ignore_defaults selrange selrole seltype
seluser`.split(/\s/);

export const concatFile: ResourceType = (parameters, neighbours) => {
  const { resource } = parameters;
  const path = cleanPath(parameters.path('path') ?? '');
  const isPresent = parameters.isPresent();
  const allowsEmpty = parameters.flag('create_empty_file') ?? true;
  const assembly: Assembly = {
    order: parameters.choice('order', ['alpha', 'numeric']) ?? 'numeric',
    format: parameters.choice('format', formats) ?? 'plain',
    ensuresNewline: parameters.flag('ensure_newline') ?? false,
    force: parameters.flag('force') ?? false,
  };
  const declared = fragmentsOf(resource, neighbours);
  const handedOn = new Map(ofTheFile.map((name) => [name, parameters.value(name) ?? null])).set('path', path);
  if (declared.some((fragment) => fragment.resource.sensitive.length > 0)) handedOn.set('show_diff', false);
  const asFile = (more: Record<string, Value>) =>
    file(
      new Parameters({ ...resource, parameters: new Map([...handedOn, ...Object.entries(more)]) }, 'path'),
      neighbours,
    );

  const absent = asFile({ ensure: 'absent' });
  return {
    aliases: [`File[${path}]`],
    autorequires: absent.autorequires ?? [],
    async plan(host) {
      if (!isPresent) return absent.plan(host);
      const content = assemble(await withContents(host, declared, neighbours), assembly);
      return (content.length > 0 || allowsEmpty ? asFile({ ensure: 'file', content }) : absent).plan(host);
    },
  };
};
