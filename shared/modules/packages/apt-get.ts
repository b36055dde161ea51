import { flag, option, withAdminPath } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import type { Outcome } from '../../host/outcome.ts';
import { type Script, sh } from '../../transport/script.ts';
import { decodeText } from '../../utilities/bytes.ts';
import type { PlainObject } from '../../values/plain.ts';
import type { ModuleContext } from '../api.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { outputFields } from '../output.ts';
import type { AptArguments, refreshOptions } from './apt-options.ts';
import { summaryOf } from './apt-plan.ts';
import { aptComplaints, cacheTimeProbe } from './apt-state.ts';

const unattended = sh`${withAdminPath}
export DEBIAN_FRONTEND=noninteractive DEBIAN_PRIORITY=critical LANG=C.UTF-8 LC_ALL=C.UTF-8 LANGUAGE=C.UTF-8`;

/** Tells packages whether they may start services, until the script ends. */
const servicePolicy = (status: number) => sh`policy=/usr/sbin/policy-rc.d; kept=$policy.drover-$$
if [ -e $policy ] || [ -L $policy ]; then mv $policy $kept || exit; fi
trap 'rm -f $policy; if [ -e $kept ] || [ -L $kept ]; then mv $kept $policy; fi' EXIT
trap 'exit 143' HUP INT TERM
printf '#!/bin/sh\\nexit %s\\n' ${status} >$policy && chmod 755 $policy || exit`;

/** In check mode the script must be one that only simulates. */
export async function runUnattended(script: Script, context: ModuleContext, policy?: number): Promise<Outcome> {
  const { target, checkMode } = context;
  const whole = sh`${unattended}\n${policy === undefined || checkMode ? [] : servicePolicy(policy)}\n${script}`;
  const { rc, stdout, stderr } = await (checkMode ? target.read(whole) : target.change(whole));
  return { rc, stdout: decodeText(stdout), stderr: decodeText(stderr) };
}

export type AptVerb = 'install' | 'build-dep' | 'remove' | 'autoremove' | 'autoclean' | 'dist-upgrade' | 'upgrade';

export function aptGetWords(verb: AptVerb, operands: readonly string[], args: AptArguments, simulate: boolean) {
  const installs = verb === 'install' || verb === 'build-dep';
  const brings = installs || verb.endsWith('upgrade');
  const cleans = verb.startsWith('auto');
  const recommends = args.install_recommends;
  return [
    ...['apt-get', ...flag('-q', verb === 'remove'), '-y'],
    ...dpkgOptions(args).flatMap((name) => ['-o', `Dpkg::Options::=${name}`]),
    ...['-o', `DPkg::Lock::Timeout=${args.lock_timeout}`],
    ...flag('--only-upgrade', installs && args.only_upgrade),
    ...flag('--fix-broken', installs && args.state === 'fixed'),
    ...flag('--purge', !brings && args.purge),
    ...flag('--force-yes', args.force),
    ...flag('--auto-remove', !cleans && args.autoremove),
    ...flag('--no-remove', brings && args.fail_on_autoremove),
    ...flag('--simulate', simulate),
    ...flag('--with-new-pkgs', verb === 'upgrade'),
    ...option('-t', brings ? args.default_release : undefined),
    ...(installs && recommends !== undefined ? ['-o', `APT::Install-Recommends=${recommends ? 'yes' : 'no'}`] : []),
    ...flag('--allow-unauthenticated', brings && args.allow_unauthenticated),
    ...flag('--allow-downgrades', brings && args.allow_downgrade),
    ...flag('--allow-change-held-packages', (installs || verb === 'remove') && args.allow_change_held_packages),
    ...[verb, ...flag('--', operands.length > 0), ...operands],
  ];
}

export const dpkgOptions = ({ dpkg_options }: AptArguments): string[] =>
  dpkg_options.split(',').flatMap((name) => (name.trim() ? `--${name.trim()}` : []));

export const diffOf = (stdout: string, { diffMode }: ModuleContext): PlainObject =>
  diffMode ? { prepared: summaryOf(stdout) } : {};

export async function aptGet(verb: AptVerb, operands: readonly string[], args: AptArguments, context: ModuleContext) {
  const words = aptGetWords(verb, operands, args, context.checkMode);
  const { rc, stdout, stderr } = await runUnattended(sh`${words}`, context, args.policy_rc_d);
  const output = outputFields(stdout, stderr);
  if (rc === 0) return { stdout, fields: { ...output, diff: diffOf(stdout, context) } };
  throw new ModuleFailure(`'${words.join(' ')}' failed: ${stderr}`, { ...output, rc });
}

type Patience = ArgumentsOf<typeof refreshOptions> & { readonly lock_timeout?: number };

/** Runs `apt-get update`, again if need be. Gives the new time of the package lists. */
export async function refreshLists(patience: Patience, context: ModuleContext): Promise<number> {
  const { update_cache_retries: tries, update_cache_retry_max_delay: longestDelay, lock_timeout = 60 } = patience;
  const lockDeadline = context.now() + lock_timeout * 1000;
  let complaint = '';
  for (let failures = 0; failures < Math.max(tries, 1); ) {
    const { rc, stdout, stderr } = await runUnattended(
      sh`apt-get -q update >/dev/null && { ${cacheTimeProbe}; }`,
      context,
    );
    // apt-get ends well although a source could not be reached.
    if (rc === 0 && !stderr.includes('Some index files failed to download')) return Number(stdout);
    complaint = aptComplaints(stderr);
    if (/Could not (get|open) lock/.test(stderr)) {
      if (stderr.includes('Permission denied') || context.now() >= lockDeadline) {
        throw new ModuleFailure(`Failed to lock apt for exclusive operation: ${complaint}`);
      }
      await context.sleep(1);
    } else if (++failures < tries) {
      await context.sleep(Math.min(2 ** (failures - 1), longestDelay));
    }
  }
  throw new ModuleFailure(`Failed to update apt cache after ${tries} retries: ${complaint}`);
}
