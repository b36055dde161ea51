import { lineageQueries } from '../../../host/files/folders.ts';
import { inspect } from '../../../host/files/inspect.ts';
import { isMode } from '../../../host/files/mode.ts';
import { folderOf, lineage } from '../../../host/files/names.ts';
import { isOwnershipOnly, permissionInquiry } from '../../../host/files/permissions.ts';
import { transferQuery } from '../../../host/files/transfer.ts';
import { type Plan, workOf } from '../../../host/plan.ts';
import { contentOf } from '../../../modules/files/support/content.ts';
import { diffLimit } from '../../../modules/files/support/diff.ts';
import { sh } from '../../../transport/script.ts';
import { puppetFolders } from '../../settings.ts';
import { cleanPath, type Parameters } from '../parameters.ts';
import { accountReference, type Host, type ResourceType } from '../resource.ts';
import { type Entry, EntryPlanner, type FileRules } from './file-plan.ts';
import { hasChecksum, isUrl, readChecksum, readSources, requireChecksum } from './file-source.ts';
import { linkTreeEntries, type Recursion, sourceEntries, strayEntries, TooManyEntries } from './file-tree.ts';

const ensureWords = ['present', 'absent', 'file', 'directory', 'link'] as const;

function readMode(parameters: Parameters): string | undefined {
  const mode = parameters.value('mode');
  if (mode === undefined) return undefined;
  // Unlike chmod, Puppet takes a numeric mode only with three or four digits.
  if (typeof mode === 'string' && !/^(\d{1,2}|\d{5,}|)$/.test(mode) && isMode(mode)) return mode;
  throw parameters.invalid('mode', "text such as '0644' or 'u=rw,go=r'");
}

function readRules(parameters: Parameters): FileRules {
  const backup = parameters.text('backup');
  const [validation, placeholder = '%'] = [parameters.text('validate_cmd'), parameters.text('validate_replacement')];
  const label = (name: string) => parameters.text(name);
  return {
    permissions: {
      owner: parameters.text('owner'),
      group: parameters.text('group'),
      mode: readMode(parameters),
      seuser: label('seluser'),
      serole: label('selrole'),
      setype: label('seltype'),
      selevel: label('selrange'),
    },
    replace: parameters.flag('replace') ?? true,
    force: parameters.flag('force') ?? false,
    followsLinks: parameters.choice('links', ['follow', 'manage']) === 'follow',
    backup: backup === 'false' ? undefined : backup === 'true' ? '.puppet-bak' : backup,
    validation: validation?.split(placeholder),
    staging: parameters.path('staging_location'),
    skipsUsualLabel: parameters.flag('selinux_ignore_defaults') ?? false,
    showsDiff: parameters.flag('show_diff') ?? true,
  };
}

function readRecursion(parameters: Parameters): Recursion | undefined {
  const recurse = parameters.choice('recurse', ['true', 'false', 'remote']) ?? 'false';
  const recursion = {
    depth: parameters.number('recurselimit'),
    ignored: parameters.texts('ignore') ?? [],
    purges: parameters.flag('purge') ?? false,
    onlySource: recurse === 'remote',
    mostEntries: parameters.number('max_files'),
  };
  return recurse === 'false' ? undefined : recursion;
}

/** The resource's own path, as far as it is known without its source. */
function readEntry(parameters: Parameters, sources: readonly string[]): Entry {
  const path = cleanPath(parameters.path('path') ?? '');
  const [written, bytes] = [parameters.text('ensure'), parameters.bytes('content')];
  const word = written === 'false' ? 'absent' : ensureWords.find((known) => known === written);
  // Any other value of `ensure` is the target of a link.
  const target = parameters.text('target') ?? (written !== undefined && !word ? written : undefined);
  if ([bytes, target, sources[0]].filter((given) => given !== undefined).length > 1) {
    throw parameters.fault('only one of content, source and target can be given.');
  }
  if (word === 'link' && target === undefined) throw parameters.fault('a link needs a target.');
  if (word === 'absent') return { path, kind: word };
  if (target !== undefined && word !== 'file' && word !== 'directory') return { path, kind: 'link', target };
  return { path, kind: word ?? (bytes && 'file'), content: bytes && contentOf(bytes), target };
}

/** `paths` starts with the resource's own. */
function inquiryAbout(paths: readonly { path: string; hasContent: boolean }[], rules: FileRules, host: Host) {
  const root = paths[0]?.path ?? '/';
  const queries = paths.map(({ path, hasContent }) => ({
    path,
    checksums: hasContent ? (['sha1'] as const) : [],
    content: hasContent && rules.showsDiff && diffLimit(host),
  }));
  const names = paths.map(({ path }) => path);
  const around = paths.length > 1 ? [transferQuery(root, names), ...lineageQueries(root)] : [{ path: folderOf(root) }];
  return permissionInquiry(rules.permissions, [...queries, ...around]);
}

export const file: ResourceType = (parameters, neighbours) => {
  const sources = readSources(parameters);
  const own = readEntry(parameters, sources);
  const rules = readRules(parameters);
  const recursion = readRecursion(parameters);
  parameters.choice('provider', ['posix']);
  parameters.choice('source_permissions', ['ignore']);
  const takesAll = parameters.choice('sourceselect', ['first', 'all']) === 'all';
  const checksum = readChecksum(parameters, sources.length > 0);
  if (checksum && recursion) throw parameters.fault('checksum_value cannot go with recurse.');

  /** What another resource manages is left to it, with all that lies below. */
  const isOwn = ({ path }: { readonly path: string }) =>
    !lineage(path).some((above) => above.length > own.path.length && neighbours.files.has(above));

  const hasSource = sources.length > 0 && own.kind !== 'absent';
  /** It is about one path alone, so its work may share a request with its neighbours'. */
  const isSimple = !recursion && !rules.followsLinks && isOwnershipOnly(rules.permissions);

  async function entriesOn(host: Host, sources: readonly string[], recursion: Recursion | undefined): Promise<Entry[]> {
    const { followsLinks } = rules;
    const request = { path: own.path, sources, recursion, followsLinks, takesAll, findFile: neighbours.findFile };
    const linkTree = own.target === undefined ? undefined : await linkTreeEntries(host, own.target, request);
    const wanted = linkTree ?? (hasSource ? await sourceEntries(host, request) : [own]);
    const isFolder = wanted[0]?.kind === 'directory' || wanted[0]?.kind === undefined;
    const looksInside = recursion && isFolder && !recursion.onlySource;
    const strays = looksInside ? await strayEntries(host, wanted, recursion, { followsLinks, isOwn }) : [];
    return [...wanted.filter(isOwn), ...strays];
  }

  async function planFrom(host: Host, from: readonly string[]): Promise<Plan> {
    const entries = await entriesOn(host, from, recursion).catch((error: unknown) => {
      if (!(error instanceof TooManyEntries)) throw error;
      host.warn(`${error.message} As in Puppet, nothing inside ${own.path} is managed.`);
      return entriesOn(host, from, undefined);
    });
    if (checksum && hasSource && entries[0]) await requireChecksum(host, entries[0], checksum);
    return planEntries(host, entries);
  }

  async function planEntries(host: Host, entries: readonly Entry[]): Promise<Plan> {
    const paths = entries.map(({ path, content, copies }) => ({ path, hasContent: (content ?? copies) !== undefined }));
    const isForeseeable = isSimple && !entries[0]?.copies;
    const snapshot = await inspect(host.target, { ...inquiryAbout(paths, rules, host), isForeseeable });
    return new EntryPlanner(entries, rules, snapshot, host).plan();
  }

  /** Whether the file is known to be right without a look at its source. */
  async function isSettled(host: Host): Promise<boolean> {
    if (checksum && (await hasChecksum(host, own.path, checksum))) return true;
    if (rules.replace || !sources.some(isUrl)) return false;
    return (await inspect(host.target, { paths: [{ path: own.path }] })).at(own.path).own !== undefined;
  }

  async function planOwn(host: Host): Promise<Plan> {
    if (!hasSource) return planFrom(host, []);
    if (await isSettled(host)) return planEntries(host, [{ path: own.path, kind: 'file' }]);
    if (!sources.some(isUrl)) return planFrom(host, sources);
    const { withLocalCopies } = await import('../../../modules/network/download.ts');
    return withLocalCopies(sources, { suffix: '' }, host, (copies) => planFrom(host, copies));
  }

  /** Modules count on `puppet_vardir`, which only Puppet's package makes. */
  const stateFolder = Object.values(puppetFolders).find(({ vardir }) => vardir === folderOf(own.path))?.vardir;
  async function planInStateFolder(host: Host, folder: string): Promise<Plan> {
    const isMissing = (await host.target.read(sh`[ -d ${folder} ]`)).rc !== 0 && own.kind !== 'absent';
    const work = workOf({ commands: isMissing ? [{ script: sh`mkdir -p ${folder}` }] : [] });
    return { work, changed: false, next: () => planOwn(host) };
  }

  const plan = (host: Host) => (stateFolder ? planInStateFolder(host, stateFolder) : planOwn(host));
  const autorequires = [
    lineage(own.path)
      .slice(0, -1)
      .reverse()
      .map((above) => `File[${above}]`),
    own.target && `File[${own.target}]`,
    accountReference('User', rules.permissions.owner, neighbours),
    accountReference('Group', rules.permissions.group, neighbours),
  ];
  return { autorequires, plan };
};
