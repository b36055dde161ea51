import { flag } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { operand } from '../../host/files/names.ts';
import { ask } from '../../host/reading.ts';
import { Script, sh } from '../../transport/script.ts';
import type { PlainObject } from '../../values/plain.ts';
import type { ModuleContext } from '../api.ts';
import { withLocalCopies } from '../network/download.ts';
import { outputFields } from '../output.ts';
import { aptGet, aptGetWords, diffOf, dpkgOptions, runUnattended } from './apt-get.ts';
import type { AptArguments } from './apt-options.ts';
import { simulatedSteps } from './apt-plan.ts';
import { aptComplaints, readInstalled } from './apt-state.ts';
import { compareDebianVersions } from './versions.ts';

interface Archive {
  readonly path: string;
  readonly name: string;
  readonly architecture: string;
  readonly version: string;
}

async function readArchive(path: string, { target }: ModuleContext): Promise<Archive> {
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

async function missingDependencies(archives: readonly Archive[], args: AptArguments, { target }: ModuleContext) {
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

async function installFiles(paths: readonly string[], args: AptArguments, context: ModuleContext) {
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
  if (needed.length === 0) return { changed: false, ...outputFields('', ''), diff: '' };

  const dependencies = await missingDependencies(needed, args, context);
  const first = dependencies.length > 0 ? (await aptGet('install', dependencies, args, context)).stdout : '';
  const options = [...dpkgOptions(args), ...flag('--simulate', context.checkMode), ...flag('--force-all', args.force)];
  const words = ['dpkg', ...options, '-i', ...needed.map(({ path }) => operand(path))];
  const { rc, stdout, stderr } = await runUnattended(sh`${words}`, context, args.policy_rc_d);
  const output = outputFields(first + stdout, stderr);
  if (rc !== 0) throw new ModuleFailure(`${words.join(' ')} failed`, output);
  return { changed: true, ...output, diff: diffOf(first + stdout, { ...context, diffMode: true }) };
}

/** `deb` is a URL, or paths with commas between them. */
export function installDeb(deb: string, args: AptArguments, context: ModuleContext): Promise<PlainObject> {
  if (args.state !== 'present') throw new ModuleFailure('deb only supports state=present');
  const sources = deb.includes('://') ? [deb] : deb.split(',');
  return withLocalCopies(sources, { suffix: '.deb' }, context, (paths) => installFiles(paths, args, context));
}
