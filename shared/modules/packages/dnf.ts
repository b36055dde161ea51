import { has } from '../../host/commands.ts';
import { ModuleFailure, NotNative } from '../../host/failure.ts';
import { operand as pathOperand } from '../../host/files/names.ts';
import type { Outcome } from '../../host/outcome.ts';
import { act } from '../../host/perform.ts';
import { ask, askEach, requireNative } from '../../host/reading.ts';
import { type Script, sh } from '../../transport/script.ts';
import { linesOf } from '../../utilities/lines.ts';
import type { PlainObject } from '../../values/plain.ts';
import type { ModuleContext } from '../api.ts';
import { defineAction } from '../define.ts';
import { withLocalCopies } from '../network/download.ts';
import { type DnfArguments, dnfOptions, goalOf, splitEntries } from './dnf-options.ts';
import {
  actualChanges,
  announcedChanges,
  dnfFailure,
  dnfSettings,
  dnfWords,
  isFileSpec,
  lockedStatus,
  planDnf,
  type Transaction,
  unavailable,
  unavailableFailure,
  unmatchedIn,
  type Wish,
} from './dnf-plan.ts';
import { comparison, matchesSpec, parseRpms, providedAmong, type Rpm, rpmQuery } from './rpm.ts';

const programOf = ({ use_backend }: DnfArguments) => (use_backend === 'dnf5' ? 'dnf5' : 'dnf');

/**
 * dnf 4 either waits for its locks without limit or gives up at once, so a limited wait is a series of tries.
 * dnf 5 offers no such choice, and Ansible documents that `lock_timeout` does nothing there.
 */
function dnfCommand(args: DnfArguments, words: readonly string[]): Script {
  const program = sh`LC_ALL=C.UTF-8 ${programOf(args)}`;
  if (args.lock_timeout === undefined || args.use_backend === 'dnf5') return sh`${program} ${words}`;
  return sh`(patience=${args.lock_timeout}; start=$(date +%s)
while ${program} --setopt=exit_on_lock=1 ${words}; rc=$?
  [ $rc = ${lockedStatus} ] && [ $(($(date +%s) - start)) -lt $patience ]
do sleep 1; done; exit $rc)`;
}

async function readInstalled(args: DnfArguments, { target }: ModuleContext): Promise<Rpm[]> {
  const { dnf, rows } = await ask(target, { dnf: has(programOf(args)), rows: sh`${rpmQuery(args.installroot)} -a` });
  requireNative(dnf, 'dnf', programOf(args));
  if (rows.rc !== 0) throw new ModuleFailure(rows.stderr.trim(), { results: [] });
  return parseRpms(rows.stdout);
}

/** Looks into files, and looks up as a capability each name that no installed package has. */
async function readWishes(
  texts: readonly string[],
  operands: readonly string[],
  installed: readonly Rpm[],
  args: DnfArguments,
  context: ModuleContext,
): Promise<Wish[]> {
  const wishes = texts.map((text, index) => ({ text, operand: operands[index] ?? text }));
  const open = wishes.filter(({ text }) => !text.startsWith('@') && !installed.some((rpm) => matchesSpec(rpm, text)));
  const providers = (specs: readonly string[]) => sh`${rpmQuery(args.installroot)} --whatprovides -- ${specs}`;
  // rpm names each capability that it lacks, so one process serves them all. It has many words for a path.
  const paths = open.filter(({ text }) => isFileSpec(text) || /^[/.]/.test(text));
  const capabilities = open.filter((wish) => !paths.includes(wish)).map(({ text }) => text);
  const answers = await askEach(context.target, [
    ...paths.map(({ text, operand }) =>
      isFileSpec(text) ? sh`${rpmQuery()} --nomanifest -p ${pathOperand(operand)}` : providers([text]),
    ),
    ...(capabilities.length > 0 ? [providers(capabilities)] : []),
  ]);
  const provided = providedAmong(capabilities, answers[paths.length]);
  return wishes.map((wish) => {
    const answer = answers[paths.indexOf(wish)];
    if (!isFileSpec(wish.text)) return { ...wish, isProvided: answer?.rc === 0 || provided.has(wish.text) };
    const [file] = parseRpms(answer?.stdout ?? '');
    if (file) return { ...wish, file };
    throw new ModuleFailure(`Error occurred attempting remote rpm operation: Could not open: ${wish.text}`, {
      results: [],
      rc: 1,
    });
  });
}

const simulate = (transactions: readonly Transaction[], args: DnfArguments, context: ModuleContext) =>
  askEach(
    context.target,
    transactions.map((transaction) => dnfCommand(args, dnfWords(transaction, args, true))),
  );
const isRefused = ({ rc, stdout, stderr }: Outcome) =>
  rc !== 0 && !/^Operation aborted|No group marked for upgrade/m.test(`${stdout}\n${stderr}`);

/** Gives what changed, or would, and what dnf printed. */
async function transact(
  transactions: readonly Transaction[],
  installed: readonly Rpm[],
  args: DnfArguments,
  context: ModuleContext,
) {
  if (transactions.length === 0) return { changes: [], output: '' };
  const outputOf = (outcomes: readonly Outcome[]) => outcomes.map(({ stdout, stderr }) => stdout + stderr).join('');
  if (context.checkMode) {
    const outcomes = await simulate(transactions, args, context);
    const refused = outcomes.find(isRefused);
    if (refused) throw dnfFailure(refused);
    return { changes: announcedChanges(outputOf(outcomes), installed), output: outputOf(outcomes) };
  }
  const commands = transactions.map((transaction) => ({
    script: dnfCommand(args, dnfWords(transaction, args, false)),
    failure: dnfFailure,
  }));
  const outcomes = await act(context.target, [...commands, { script: sh`${rpmQuery(args.installroot)} -a` }]);
  const after = parseRpms(outcomes.pop()?.stdout ?? '');
  const output = outputOf(outcomes);
  const downloads = () => announcedChanges(output, []).map((change) => change.replace('Installed', 'Downloaded'));
  return { changes: args.download_only ? downloads() : actualChanges(installed, after), output };
}

function report(notes: readonly string[], changes: readonly string[], { checkMode }: ModuleContext): PlainObject {
  const changed = changes.length > 0;
  const done = checkMode ? 'Check mode: No changes made, but would have if not in check mode' : '';
  return { msg: changed ? done : 'Nothing to do', changed, results: [...notes, ...changes], rc: 0 };
}

async function list(subject: string, args: DnfArguments, context: ModuleContext): Promise<PlainObject> {
  if (subject === 'repos' || subject === 'repositories')
    throw new NotNative('The native dnf module does not list repositories.');
  const scopes = new Map([
    ['installed', ['--installed']],
    ['available', ['--available']],
    ['updates', ['--upgrades']],
    ['upgrades', ['--upgrades']],
  ]);
  const format = '%{name}\t%{epoch}\t%{version}\t%{release}\t%{arch}\t%{repoid}\n';
  const query = (scope: string) =>
    dnfCommand(args, [
      '-q',
      '-y',
      ...dnfSettings(args),
      'repoquery',
      '--qf',
      format,
      scope,
      ...(scopes.has(subject) ? [] : [subject]),
    ]);
  const outcomes = await askEach(context.target, (scopes.get(subject) ?? ['--installed', '--available']).map(query));
  const results = outcomes.flatMap((outcome) => {
    if (outcome.rc !== 0) throw dnfFailure(outcome);
    return linesOf(outcome.stdout)
      .filter(Boolean)
      .map((row) => {
        const [name, epoch, version, release, arch, repo] = row.split('\t');
        const nevra = `${epoch}:${name}-${version}-${release}.${arch}`;
        const yumstate = repo === '@System' ? 'installed' : 'available';
        return { name, arch, epoch, release, version, repo, envra: nevra, nevra, yumstate };
      });
  });
  return { msg: '', results };
}

function checkSpecs(specs: readonly string[], args: DnfArguments): void {
  const dashed = specs.filter((spec) => spec.startsWith('-'));
  if (dashed.length > 0) throw unavailableFailure(dashed);
  if (specs.some((spec) => spec.includes(' ') && !/^[@(]/.test(spec) && !comparison.test(spec) && !isFileSpec(spec))) {
    throw new ModuleFailure(
      'It appears that a space separated string of packages was passed in as an argument. ' +
        'To operate on several packages, pass a comma separated string of packages or a list of packages.',
    );
  }
  if (args.update_only && specs.some((spec) => spec.startsWith('@'))) {
    throw new NotNative('The native dnf module does not support "update_only" for groups.');
  }
  if (args.autoremove && goalOf(args) !== 'absent') {
    throw new ModuleFailure('Autoremove should be used alone or with state=absent', { results: [] });
  }
}

async function run(args: DnfArguments, context: ModuleContext): Promise<PlainObject> {
  const texts = splitEntries(args.name);
  checkSpecs([...texts, args.list ?? ''], args);
  const installed = await readInstalled(args, context);
  if (args.list) return list(args.list, args, context);
  const download = { suffix: '.rpm', validate_certs: args.validate_certs };
  return withLocalCopies(texts, download, context, async (operands) => {
    const wishes = await readWishes(texts, operands, installed, args, context);
    const { transactions, notes } = planDnf(wishes, installed, args);
    const { changes, output } = await transact(transactions, installed, args, context);
    const skipped = args.skip_broken ? unmatchedIn(output).map(unavailable) : [];
    const onlyRefreshes = args.update_cache && texts.length === 0 && !args.autoremove;
    return { ...report([...notes, ...skipped], changes, context), ...(onlyRefreshes && { msg: 'Cache updated' }) };
  });
}

function defineDnf(name: string, settle: (args: DnfArguments) => DnfArguments) {
  return defineAction({
    name: `ansible.legacy.${name}`,
    options: dnfOptions,
    mutuallyExclusive: [
      ['name', 'list'],
      ['best', 'nobest'],
    ],
    supportsCheckMode: true,
    run: (args, context) => run(settle(args), context),
    readsAhead: true,
  });
}

export const dnf = defineDnf('dnf', (args) => args);
export const dnf5 = defineDnf('dnf5', (args) => ({ ...args, use_backend: 'dnf5' }));
