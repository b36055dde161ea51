import { flag } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { operand } from '../../host/files/names.ts';
import type { Outcome } from '../../host/outcome.ts';
import type { Awaitable, Plan } from '../../host/plan.ts';
import { ask } from '../../host/reading.ts';
import { Script, sh } from '../../transport/script.ts';
import type { PlanContext } from '../api.ts';
import { withLocalCopies } from '../network/download.ts';
import { outputFields } from '../output.ts';
import { aptGetWords, dpkgOptions, planAptGet, planTool } from './apt-get.ts';
import type { AptArguments } from './apt-options.ts';
import { simulatedSteps, summaryOf } from './apt-plan.ts';
import { aptComplaints, readInstalled } from './apt-state.ts';
import { compareDebianVersions } from './versions.ts';

interface Archive {
  readonly path: string;
  readonly name: string;
  readonly architecture: string;
  readonly version: string;
}

async function readArchive(path: string, { target }: PlanContext): Promise<Archive> {
  const { exists, control } = await ask(target, {
    exists: sh`[ -e ${operand(path)} ]`,
    control: sh`dpkg-deb -f ${operand(path)} Package Architecture Version`,
  });
  const missing = `E:Could not open file ${path} - open (2: No such file or directory)`;
  if (control.rc !== 0) {
    throw new ModuleFailure(`Unable to install package: ${exists.rc === 0 ? control.stderr.trim() : missing}`);
  }
  const field = (name: string) => new RegExp(`^${name}: (.*)`, 'm').exec(control.stdout)?.[1] ?? '';
  return { path, name: field('Package'), architecture: field('Architecture'), version: field('Version') };
}

async function missingDependencies(archives: readonly Archive[], args: AptArguments, { target }: PlanContext) {
  // apt-get takes a word for a file only if it ends in .deb.
  const links = archives.map(({ path }, index) => sh`ln -s "$(readlink -f ${operand(path)})" "$links"/${index}.deb`);
  const settings = { ...args, install_recommends: args.install_recommends ?? false, allow_downgrade: true };
  const { plan } = await ask(target, {
    plan: sh`(links=$(mktemp -d "$DROVER_TMP/deb-XXXXXX") || exit; trap 'rm -rf "$links"' EXIT
${Script.lines(links)}
${aptGetWords('install', [], { ...settings, allow_change_held_packages: true }, true)} "$links"/*.deb)`,
  });
  if (plan.rc !== 0 && !args.force) {
    const unmet = /Depends: (.*?) but /.exec(plan.stdout)?.[1];
    throw new ModuleFailure(unmet ? `Dependency is not satisfiable: ${unmet}\n` : aptComplaints(plan.stderr));
  }
  return simulatedSteps(plan.stdout).flatMap((step) => {
    const [verb, name = '', version] = step.split(' ');
    const isOwn = archives.some((archive) => archive.name === name.replace(/:.*/, ''));
    return verb === 'Inst' && !isOwn ? `${name}=${version}` : [];
  });
}

/** `earlier` is what the installation of the dependencies printed. */
function planDpkg(archives: readonly Archive[], earlier: string, args: AptArguments, { target }: PlanContext): Plan {
  const outputOf = ({ stdout, stderr }: Outcome) => outputFields(earlier + stdout, stderr);
  const paths = archives.map(({ path }) => operand(path));
  const forcing = flag('--force-all', args.force);
  return planTool(
    {
      words: (simulate) => ['dpkg', ...dpkgOptions(args), ...flag('--simulate', simulate), ...forcing, '-i', ...paths],
      failure: (commandLine, outcome) => new ModuleFailure(`${commandLine} failed`, outputOf(outcome)),
      report: (outcome) => ({
        result: { ...outputOf(outcome), diff: { prepared: summaryOf(earlier + outcome.stdout) } },
      }),
    },
    args,
    target,
  );
}

async function planFiles(paths: readonly string[], args: AptArguments, context: PlanContext): Promise<Plan> {
  const archives: Archive[] = [];
  for (const path of paths) archives.push(await readArchive(path, context));
  const { entries } = await readInstalled(
    context.target,
    archives.map(({ name }) => name),
  );
  const needed = archives.filter(({ name, architecture, version }) => {
    const entry = entries.get(architecture === 'all' ? name : `${name}:${architecture}`);
    const order = entry?.status === 'installed' ? compareDebianVersions(version, entry.version) : 1;
    if (order < 0 && !args.force && !args.allow_downgrade) {
      throw new ModuleFailure('A later version is already installed');
    }
    return order !== 0;
  });
  if (needed.length === 0) return { result: { ...outputFields('', ''), diff: '' } };

  const dependencies = await missingDependencies(needed, args, context);
  if (dependencies.length === 0) return planDpkg(needed, '', args, context);
  return planAptGet('install', dependencies, args, context.target, ({ stdout }) => ({
    next: () => planDpkg(needed, stdout, args, context),
  }));
}

/** `deb` is a URL, or paths with commas between them. */
export function planDeb(deb: string, args: AptArguments, context: PlanContext): Awaitable<Plan> {
  if (args.state !== 'present') throw new ModuleFailure('deb only supports state=present');
  const sources = deb.includes('://') ? [deb] : deb.split(',');
  return withLocalCopies(sources, { suffix: '.deb' }, context, (paths) => planFiles(paths, args, context));
}
