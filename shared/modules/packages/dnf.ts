import { has } from '../../host/commands.ts';
import { ModuleFailure, NotNative } from '../../host/failure.ts';
import { operand as pathOperand } from '../../host/files/names.ts';
import type { Outcome } from '../../host/outcome.ts';
import { lastOutcome, type Plan, type Report } from '../../host/plan.ts';
import { queryEach } from '../../host/queries.ts';
import { askEach, requireNative } from '../../host/reading.ts';
import { type Script, sh } from '../../transport/script.ts';
import { memoized } from '../../utilities/cache.ts';
import { linesOf } from '../../utilities/lines.ts';
import type { PlainObject } from '../../values/plain.ts';
import type { PlanContext } from '../api.ts';
import { defineModule } from '../define.ts';
import { withLocalCopies } from '../network/download.ts';
import { type DnfArguments, dnfOptions, goalOf, splitEntries } from './dnf-options.ts';
import {
  actualChanges,
  announcedChanges,
  type DnfDecision,
  decideDnf,
  dnfFailure,
  dnfSettings,
  dnfWords,
  isFileSpec,
  lockedStatus,
  unavailable,
  unavailableFailure,
  unmatchedIn,
  type Wish,
  withoutAbsentRepositories,
} from './dnf-plan.ts';
import { comparison, matchesSpec, parseRpms, providedAmong, type Rpm, rpmQuery } from './rpm.ts';

const programOf = ({ use_backend }: DnfArguments) => (use_backend === 'dnf5' ? 'dnf5' : 'dnf');

/**
 * dnf 4 either waits for its locks without limit or gives up at once, so a limited wait is a series of tries.
 * dnf 5 offers no such choice, and Ansible documents that `lock_timeout` does nothing there.
 */
function dnfCommand(args: DnfArguments, words: readonly string[]): Script {
  const program = sh`LC_ALL=C.UTF-8 ${programOf(args)}`;
  const gist = ['dnf', ...words].join(' ');
  if (args.lock_timeout === undefined || args.use_backend === 'dnf5') return sh`${program} ${words}`.withGist(gist);
  return sh`(patience=${args.lock_timeout}; start=$(date +%s)
while ${program} --setopt=exit_on_lock=1 ${words}; rc=$?
  [ $rc = ${lockedStatus} ] && [ $(($(date +%s) - start)) -lt $patience ]
do sleep 1; done; exit $rc)`.withGist(gist);
}

const rpmsIn = memoized(({ stdout }: Outcome): readonly Rpm[] => parseRpms(stdout));
const listAll = (args: DnfArguments) => sh`${rpmQuery(args.installroot)} -a`;

async function readInstalled(args: DnfArguments, { target }: PlanContext): Promise<readonly Rpm[]> {
  const [program, rows] = await queryEach(target, [{ command: has(programOf(args)) }, { command: listAll(args) }]);
  requireNative(program, 'dnf', programOf(args));
  if (rows.rc !== 0) throw new ModuleFailure(rows.stderr.trim(), { results: [] });
  return rpmsIn(rows);
}

/** Looks into files, and looks up as a capability each name that no installed package has. */
async function readWishes(
  texts: readonly string[],
  operands: readonly string[],
  installed: readonly Rpm[],
  args: DnfArguments,
  context: PlanContext,
): Promise<Wish[]> {
  const wishes = texts.map((text, index) => ({ text, operand: operands[index] ?? text }));
  const open = wishes.filter(({ text }) => !text.startsWith('@') && !installed.some((rpm) => matchesSpec(rpm, text)));
  const providers = sh`${rpmQuery(args.installroot)} --whatprovides --`;
  // rpm names each capability that it lacks, so one process serves them all. For a path its messages vary.
  const paths = open.filter(({ text }) => isFileSpec(text) || /^[/.]/.test(text));
  const capabilities = open.filter((wish) => !paths.includes(wish)).map(({ text }) => text);
  const answers = await queryEach(context.target, [
    ...paths.map(({ text, operand }) => ({
      command: isFileSpec(text) ? sh`${rpmQuery()} --nomanifest -p ${pathOperand(operand)}` : sh`${providers} ${text}`,
    })),
    ...(capabilities.length > 0 ? [{ command: providers, words: capabilities }] : []),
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

const isRefused = ({ rc, stdout, stderr }: Outcome) =>
  rc !== 0 && !/^Operation aborted|No group marked for upgrade/m.test(`${stdout}\n${stderr}`);

const outputOf = (outcomes: readonly Outcome[]) => outcomes.map(({ stdout, stderr }) => stdout + stderr).join('');

/** Only dnf can tell whether a transaction changes anything. */
function planTransactions(
  decision: DnfDecision,
  installed: readonly Rpm[],
  args: DnfArguments,
  context: PlanContext,
): Plan {
  const { transactions, notes } = decision;
  const scripts = (simulate: boolean) => transactions.map((one) => dnfCommand(args, dnfWords(one, args, simulate)));

  function report(changes: readonly string[], output: string, whenChanged = ''): Report {
    const changed = changes.length > 0;
    const skipped = args.skip_broken ? unmatchedIn(output).map(unavailable) : [];
    const onlyRefreshes = args.update_cache && splitEntries(args.name).length === 0 && !args.autoremove;
    const msg = changed ? whenChanged : 'Nothing to do';
    const results = [...notes, ...skipped, ...changes];
    return { changed, result: { msg: onlyRefreshes ? 'Cache updated' : msg, results, rc: 0 } };
  }

  function retried(failure: ModuleFailure): Plan {
    const fewer = withoutAbsentRepositories(args, failure.message);
    if (!fewer) throw failure;
    return planTransactions(decision, installed, fewer, context);
  }

  if (transactions.length === 0) return report([], '');
  return {
    work: () => ({
      commands: [
        ...scripts(false).map((script) => ({ script, failure: dnfFailure, isLive: true })),
        { script: listAll(args) },
      ],
    }),
    failed: retried,
    done(applied) {
      const output = outputOf(applied.outcomes.slice(0, -1));
      if (!args.download_only) return report(actualChanges(installed, rpmsIn(lastOutcome(applied))), output);
      const downloads = announcedChanges(output, []).map((change) => change.replace('Installed', 'Downloaded'));
      return report(downloads, output);
    },
    async preview() {
      const outcomes = await askEach(context.target, scripts(true));
      const refused = outcomes.find(isRefused);
      if (refused) return { changed: false, next: () => retried(dnfFailure(refused)) };
      const output = outputOf(outcomes);
      const note = 'Check mode: No changes made, but would have if not in check mode';
      return report(announcedChanges(output, installed), output, note);
    },
  };
}

async function list(subject: string, args: DnfArguments, context: PlanContext): Promise<PlainObject> {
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
  const fewer = withoutAbsentRepositories(args, outputOf(outcomes));
  if (fewer) return list(subject, fewer, context);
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

async function planDnf(args: DnfArguments, context: PlanContext): Promise<Plan> {
  const texts = splitEntries(args.name);
  checkSpecs([...texts, args.list ?? ''], args);
  const installed = await readInstalled(args, context);
  if (args.list) return { result: await list(args.list, args, context) };
  const download = { suffix: '.rpm', validate_certs: args.validate_certs };
  return withLocalCopies(texts, download, context, async (operands) => {
    const wishes = await readWishes(texts, operands, installed, args, context);
    return planTransactions(decideDnf(wishes, installed, args), installed, args, context);
  });
}

function defineDnf(name: string, withBackend: (args: DnfArguments) => DnfArguments) {
  return defineModule({
    name: `ansible.legacy.${name}`,
    options: dnfOptions,
    mutuallyExclusive: [
      ['name', 'list'],
      ['best', 'nobest'],
    ],
    plan: (args, context) => planDnf(withBackend(args), context),
  });
}

export const dnf = defineDnf('dnf', (args) => args);
export const dnf5 = defineDnf('dnf5', (args) => ({ ...args, use_backend: 'dnf5' }));
