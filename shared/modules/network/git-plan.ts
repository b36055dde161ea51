import { flag, option } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { linesOf } from '../../utilities/lines.ts';
import type { ArgumentsOf } from '../arguments.ts';

const off = { type: 'bool', default: false } as const;
const on = { type: 'bool', default: true } as const;

export const gitOptions = {
  dest: { type: 'path' },
  repo: { required: true, aliases: ['name'] },
  version: { default: 'HEAD' },
  remote: { default: 'origin' },
  refspec: {},
  reference: {},
  force: off,
  depth: { type: 'int' },
  clone: on,
  update: on,
  verify_commit: off,
  gpg_allowlist: { type: 'list', elements: 'str', default: [], aliases: ['gpg_whitelist'] },
  accept_hostkey: off,
  accept_newhostkey: off,
  key_file: { type: 'path' },
  ssh_opts: {},
  executable: { type: 'path' },
  bare: off,
  recursive: on,
  single_branch: off,
  track_submodules: off,
  umask: { type: 'raw' },
} as const;

export type GitArguments = ArgumentsOf<typeof gitOptions>;

/** What the task's `version` is in the remote repository. */
export interface Goal {
  readonly kind: 'branch' | 'tag' | 'commit';
  readonly name: string;
  /** For a commit, as the task wrote it. */
  readonly commit: string;
}

/** Reads the output of `git ls-remote --symref`. */
export function findGoal(listing: string, version: string): Goal {
  const refs = new Map(linesOf(listing).map((line) => [line.replace(/.*\t/, ''), line.replace(/\t.*/, '')]));
  const name = version === 'HEAD' ? (/^ref: refs\/heads\/(.*)\tHEAD$/m.exec(listing)?.[1] ?? version) : version;
  const branch = refs.get(`refs/heads/${name}`);
  if (branch) return { kind: 'branch', name, commit: branch };
  const tag = refs.get(`refs/tags/${name}^{}`) ?? refs.get(`refs/tags/${name}`);
  if (tag) return { kind: 'tag', name, commit: tag };
  const commit = version === 'HEAD' ? (refs.get('HEAD') ?? version) : version;
  return { kind: 'commit', name: commit, commit };
}

export function umaskOf({ umask }: GitArguments): string | undefined {
  if (umask === undefined) return undefined;
  if (typeof umask !== 'string') throw new ModuleFailure('umask must be defined as a quoted octal integer');
  if (!/^[0-7]+$/.test(umask)) throw new ModuleFailure('umask must be an octal integer');
  return umask;
}

/** A commit can be had with a shallow history only through a refspec that holds it. */
export const depthFor = ({ depth, refspec }: GitArguments, goal: Goal): number | undefined =>
  depth && (goal.kind !== 'commit' || refspec) ? depth : undefined;

export function cloneWords(args: GitArguments, goal: Goal, url: string, dest: string): string[] {
  const depth = depthFor(args, goal);
  const picksBranch = goal.kind !== 'commit' && args.version !== 'HEAD' && (depth !== undefined || args.single_branch);
  return [
    ...['clone', ...(args.bare ? ['--bare'] : ['--origin', args.remote])],
    ...option('--depth', depth),
    ...flag('--single-branch', args.single_branch),
    ...option('--branch', picksBranch ? goal.name : undefined),
    ...option('--reference', args.reference),
    ...['--', url, dest],
  ];
}

export function fetchWords(args: GitArguments, goal: Goal): string[] {
  const { remote, refspec, bare, force } = args;
  const depth = depthFor(args, goal);
  const start = ['fetch', ...flag('--force', force)];
  const extra = refspec ? [refspec] : [];
  const branch = `+refs/heads/${goal.name}:refs/${bare ? 'heads' : `remotes/${remote}`}/${goal.name}`;
  if (depth !== undefined) {
    const wanted = { branch: [branch], tag: [`+refs/tags/${goal.name}:refs/tags/${goal.name}`], commit: [] }[goal.kind];
    return [...start, '--depth', String(depth), '--', remote, ...wanted, ...extra];
  }
  if (bare) return [...start, '--', remote, '+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*', ...extra];
  // A clone of a single branch would not fetch another by itself.
  return [
    ...start,
    '--tags',
    '--',
    remote,
    ...extra,
    ...(goal.kind === 'branch' && (refspec || args.single_branch) ? [branch] : []),
  ];
}

/** The keys that made a good signature, from the output of `git verify-commit --raw`. */
export const signersIn = (status: string): string[] =>
  [...status.matchAll(/^\[GNUPG:\] VALIDSIG (\S+).* (\S+)$/gm)].map(([, , primary = '']) => primary);
