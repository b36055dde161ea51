import { flag, has } from '../../host/commands.ts';
import { ModuleFailure, NotNative } from '../../host/failure.ts';
import { operand } from '../../host/files/names.ts';
import type { Outcome } from '../../host/outcome.ts';
import { type Command, lastOutcome, type Plan, type Report } from '../../host/plan.ts';
import { ask, requireProgram } from '../../host/reading.ts';
import { type Script, sh } from '../../transport/script.ts';
import { linesOf } from '../../utilities/lines.ts';
import { quoteWord } from '../../utilities/words.ts';
import type { PlanContext } from '../api.ts';
import { defineModule } from '../define.ts';
import { outputFields } from '../output.ts';
import {
  cloneWords,
  depthFor,
  fetchWords,
  findGoal,
  type GitArguments,
  type Goal,
  gitOptions,
  signersIn,
  umaskOf,
} from './git-plan.ts';

const urlOf = ({ repo }: GitArguments) => (repo.startsWith('/') ? `file://${repo}` : repo);
const withoutCredentials = (text: string) => text.replace(/(:\/\/[^/:@\s]*):[^/@\s]*@/g, '$1:********@');

/** Defines `git` for the rest of a script. It never waits for a person. */
function setUp(args: GitArguments): Script {
  const sshOptions = [
    args.ssh_opts ?? '',
    ...flag('-o StrictHostKeyChecking=no', args.accept_hostkey),
    ...flag('-o StrictHostKeyChecking=accept-new', args.accept_newhostkey),
    '-o BatchMode=yes',
    ...(args.key_file ? ['-i', quoteWord(args.key_file), '-o IdentitiesOnly=yes'] : []),
  ].join(' ');
  const umask = umaskOf(args);
  return sh`export LC_ALL=C GIT_TERMINAL_PROMPT=0 GIT_OPTIONAL_LOCKS=0; ${umask ? sh`umask ${umask};` : []}
ssh=\${GIT_SSH_COMMAND:-\${GIT_SSH:-ssh}}; export GIT_SSH_COMMAND="$ssh "${sshOptions}
git() { command ${args.executable ?? 'git'} "$@"; }`;
}

const inDest = ({ dest = '.' }: GitArguments) => sh`git -C ${operand(dest)}`;

function gitFailure(words: readonly string[], { rc, stdout, stderr }: Outcome, message?: string): ModuleFailure {
  const cmd = withoutCredentials(['git', ...words].join(' '));
  const complaint = withoutCredentials(stderr);
  return new ModuleFailure(message ?? complaint.trimEnd(), { cmd, rc, ...outputFields(stdout, complaint) });
}

async function readCheckout(args: GitArguments, { target }: PlanContext) {
  const { dest, remote, version, bare } = args;
  const git = inDest(args);
  const exists = dest === undefined ? sh`false` : sh`[ -e ${`${operand(dest)}/${bare ? 'config' : '.git'}`} ]`;
  const ifExists = (script: Script) => sh`${exists} && ${script}`;
  const patterns = [
    'HEAD',
    `refs/heads/${version === 'HEAD' ? '*' : version}`,
    `refs/tags/${version}`,
    `refs/tags/${version}^{}`,
  ];
  const listing = sh`git ls-remote --symref -- ${urlOf(args)} ${patterns}`;
  const state = await ask(target, {
    program: sh`${has(args.executable ?? 'git')} && { ${setUp(args)}\n}`,
    exists,
    head: ifExists(sh`${git} rev-parse HEAD`),
    edits: !bare && args.update && ifExists(sh`${git} status --porcelain --untracked-files=no`),
    url: ifExists(sh`${git} config --get ${`remote.${remote}.url`}`),
    submodules:
      !bare && ifExists(sh`[ -e ${`${operand(dest ?? '.')}/.gitmodules`} ] && ${git} submodule status --recursive`),
    listing: args.update ? listing : sh`${exists} || ${listing}`,
  });
  requireProgram(state.program, args.executable ?? 'git');
  if (state.exists.rc === 0 && state.head.rc !== 0 && !state.head.stderr.includes('unknown revision')) {
    throw gitFailure(['rev-parse', 'HEAD'], state.head);
  }
  if (state.listing.rc !== 0) throw gitFailure(['ls-remote', urlOf(args)], state.listing);
  return state;
}

function command(args: GitArguments, words: readonly string[], message?: (outcome: Outcome) => string): Command {
  return { script: sh`${inDest(args)} ${words}`, failure: (outcome) => gitFailure(words, outcome, message?.(outcome)) };
}

function switchCommands(args: GitArguments, goal: Goal): Command[] {
  if (args.bare) return [];
  const message = () => `Failed to checkout ${goal.kind === 'branch' ? 'branch ' : ''}${goal.name}`;
  if (goal.kind !== 'branch') return [command(args, ['checkout', '--force', goal.name], message)];
  const git = inDest(args);
  const tracking = `refs/remotes/${args.remote}/${goal.name}`;
  // A shallow or single-branch clone must be told to follow one more branch.
  const follow = sh`${git} config --get-all ${`remote.${args.remote}.fetch`} | grep -qF -e 'refs/heads/*:' -e ${`refs/heads/${goal.name}:`} ||
  { ${git} remote set-branches --add ${args.remote} ${goal.name} && ${git} ${fetchWords(args, goal)}; }`;
  return [{ script: follow }, command(args, ['checkout', '--force', '--track', '-B', goal.name, tracking], message)];
}

function submoduleCommands(args: GitArguments): Command[] {
  if (!args.recursive || args.bare) return [];
  const update = [
    'submodule',
    'update',
    '--init',
    '--recursive',
    ...flag('--remote', args.track_submodules),
    ...flag('--force', args.force),
  ];
  const git = inDest(args);
  const updating = sh`${git} submodule sync >&2 && ${git} ${update} >&2 && ${git} submodule status --recursive`;
  // Ansible updates tracked submodules, and reports a change, whenever one is new or is not at its remote's `master`.
  const commitsAt = (name: string) => sh`$(${git} submodule foreach --quiet git rev-parse ${name})`;
  const isNew = sh`${git} submodule status | grep -q ^-`;
  const compare = sh`${git} submodule foreach git fetch >&2 && own=${commitsAt('HEAD')} && theirs=${commitsAt(`${args.remote}/master`)}`;
  const tracking = sh`{ own=new theirs=; ${isNew} || { ${compare}; }; } && { [ "$own" = "$theirs" ] || { ${updating} && echo updated; }; }`;
  const script = sh`[ ! -e ${`${operand(args.dest ?? '.')}/.gitmodules`} ] || { ${args.track_submodules ? tracking : updating}; }`;
  return [
    {
      script,
      failure: ({ stderr }) => new ModuleFailure(`Failed to init/update submodules: ${withoutCredentials(stderr)}`),
    },
  ];
}

async function verify(args: GitArguments, goal: Goal, { target }: PlanContext): Promise<void> {
  const git = inDest(args);
  const object = goal.kind === 'tag' ? `refs/tags/${goal.name}` : 'HEAD';
  const { verdict } = await ask(target, {
    verdict: sh`${setUp(args)}\nkind=$(${git} cat-file -t ${object}) && ${git} "verify-$kind" --raw ${object}`,
  });
  const fields = { ...outputFields(verdict.stdout, verdict.stderr), rc: verdict.rc };
  if (verdict.rc !== 0)
    throw new ModuleFailure(`Failed to verify GPG signature of commit/tag "${args.version}"`, fields);
  const [signer = ''] = signersIn(verdict.stderr);
  if (args.gpg_allowlist.length > 0 && !args.gpg_allowlist.includes(signer)) {
    throw new ModuleFailure(`The gpg_allowlist does not include the public key "${signer}" for this commit`, fields);
  }
}

/** Where the work tree ended, and the status of its submodules if they were updated. */
type Conclude = (after: string, submodules?: string) => Report;

/** Runs the commands of `first`, and brings the work tree to the goal. Only `conclude` tells whether that was a change. */
function planBringing(
  goal: Goal,
  first: () => Command[],
  args: GitArguments,
  context: PlanContext,
  conclude: Conclude,
): Plan {
  const start = { script: setUp(args) };
  const switching = () => [start, ...first(), ...switchCommands(args, goal)];
  const submodules = submoduleCommands(args);
  const finishing = (leading: () => Command[]): Plan => ({
    work: () => ({ commands: [...leading(), ...submodules, command(args, ['rev-parse', 'HEAD'])] }),
    done(applied) {
      const status = submodules.length > 0 ? applied.outcomes.at(-2)?.stdout : undefined;
      return conclude(lastOutcome(applied).stdout.trim(), status);
    },
  });
  if (!args.verify_commit) return finishing(switching);
  return {
    work: () => ({ commands: switching() }),
    async done() {
      await verify(args, goal, context);
      return { changed: false, next: () => finishing(() => [start]) };
    },
  };
}

async function diffBetween(before: string | null, after: string, args: GitArguments, context: PlanContext) {
  if (before === after) return undefined;
  if (before === null) return { prepared: `>> Newly checked out ${after}` };
  const { diff } = await ask(context.target, { diff: sh`${setUp(args)}\n${inDest(args)} diff ${before} ${after} --` });
  return { prepared: diff.rc === 0 ? diff.stdout : `>> Failed to get proper diff between ${before} and ${after}` };
}

function cloneCommands(goal: Goal, dest: string, args: GitArguments, { warn }: PlanContext): Command[] {
  if (args.depth && !depthFor(args, goal)) {
    warn(
      'Ignoring depth argument. Shallow clones are only available for HEAD, branches, tags or in combination with refspec.',
    );
  }
  const words = cloneWords(args, goal, urlOf(args), dest);
  const lacksRemote = args.bare && args.remote !== 'origin';
  return [
    { script: sh`git ${words}`, failure: (outcome) => gitFailure(words, outcome) },
    ...(lacksRemote ? [command(args, ['remote', 'add', '--', args.remote, urlOf(args)])] : []),
    ...(args.refspec ? [command(args, fetchWords(args, goal))] : []),
  ];
}

function planClone(goal: Goal, args: GitArguments, context: PlanContext): Plan {
  const { dest } = args;
  const conclude: Conclude = (after, submodules) => ({
    changed: true,
    result: { before: null, submodules_changed: submodules ? true : undefined, after },
    diff: () => diffBetween(null, after, args, context),
  });
  const preview = () => conclude(goal.commit);
  if (!args.clone || dest === undefined) return preview();
  return { ...planBringing(goal, () => cloneCommands(goal, dest, args, context), args, context, conclude), preview };
}

const commitsIn = (status: string) =>
  linesOf(status)
    .map((line) => line.replace(/^\+| \(.*/g, '').trim())
    .join();
const comparableUrl = (url: string) =>
  url
    .trim()
    .replace(/^file:\/\//, '')
    .replace(/(\.git)?\/*$/, '');

async function plan(args: GitArguments, context: PlanContext): Promise<Plan> {
  const { dest, version, remote } = args;
  if (dest === undefined && args.clone)
    throw new ModuleFailure('the destination directory must be specified unless clone=no');
  if (version.startsWith('-') || remote.startsWith('-'))
    throw new ModuleFailure('A version or remote cannot start with "-".');
  if (/^\.\.?\//.test(args.repo))
    throw new NotNative('The native git module needs an absolute path or a URL as "repo".');
  const state = await readCheckout(args, context);
  const goal = findGoal(state.listing.stdout, version);
  if (state.exists.rc !== 0) return planClone(goal, args, context);
  const before = state.head.stdout.trim();
  if (!args.update) return { result: { before, after: before } };

  const isEdited = state.edits.stdout !== '';
  const msg = isEdited ? `Local modifications exist in the destination: ${dest}` : undefined;
  if (isEdited && !args.force) throw new ModuleFailure(`${msg} (force=no).`, { before });
  const remote_url_changed = comparableUrl(state.url.stdout) !== comparableUrl(urlOf(args));
  const fetchFailure = ({ stdout, stderr }: Outcome) =>
    withoutCredentials(`Failed to download remote objects and refs: ${stdout} ${stderr}`);
  const fetching = () => [
    ...(isEdited ? [command(args, ['reset', '--hard', 'HEAD'])] : []),
    ...(remote_url_changed ? [command(args, ['remote', 'set-url', '--', remote, urlOf(args)])] : []),
    command(args, fetchWords(args, goal), fetchFailure),
  ];
  const conclude: Conclude = (after, submodules = '') => {
    const haveMoved = submodules !== '' && commitsIn(submodules) !== commitsIn(state.submodules.stdout);
    return {
      changed: before !== after || isEdited || remote_url_changed || haveMoved,
      result: { before, msg, remote_url_changed, submodules_changed: haveMoved || undefined, after },
      diff: () => diffBetween(before, after, args, context),
    };
  };
  const isAtCommit = goal.kind === 'commit' && before.startsWith(goal.commit);
  const preview = () => conclude(isAtCommit ? before : goal.commit);
  return { ...planBringing(goal, fetching, args, context, conclude), preview };
}

export const git = defineModule({
  name: 'git',
  writesFile: true,
  options: gitOptions,
  bridged: ['archive', 'archive_prefix', 'separate_git_dir'],
  mutuallyExclusive: [['accept_hostkey', 'accept_newhostkey']],
  readsAhead: false,
  plan,
});
