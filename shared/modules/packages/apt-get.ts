import type { Reader } from '../../host/api.ts';
import { flag, option, withAdminPath } from '../../host/commands.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { type Outcome, outcomeOf } from '../../host/outcome.ts';
import type { Awaitable, Plan, Report } from '../../host/plan.ts';
import { lastOutcome } from '../../host/plan.ts';
import { type Script, sh } from '../../transport/script.ts';
import type { PlanContext } from '../api.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { outputFields } from '../output.ts';
import type { AptArguments, refreshOptions } from './apt-options.ts';
import { summaryOf } from './apt-plan.ts';
import { aptComplaints, cacheTimeProbe } from './apt-state.ts';

const unattendedEnvironment = sh`${withAdminPath}
export DEBIAN_FRONTEND=noninteractive DEBIAN_PRIORITY=critical LANG=C.UTF-8 LC_ALL=C.UTF-8 LANGUAGE=C.UTF-8`;

/** Tells packages whether they may start services, until the script ends. */
const servicePolicy = (status: number) => sh`policy=/usr/sbin/policy-rc.d; kept=$policy.drover-$$
if [ -e $policy ] || [ -L $policy ]; then mv $policy $kept || exit; fi
trap 'rm -f $policy; if [ -e $kept ] || [ -L $kept ]; then mv $kept $policy; fi' EXIT
trap 'exit 143' HUP INT TERM
printf '#!/bin/sh\\nexit %s\\n' ${status} >$policy && chmod 755 $policy || exit`;

export const unattended = (script: Script, policy?: number): Script =>
  sh`(${unattendedEnvironment}\n${policy === undefined ? [] : servicePolicy(policy)}\n${script}\n)`;

/** One run of apt-get or dpkg. Both can simulate it. */
interface ToolRun {
  words(simulate: boolean): readonly string[];
  failure(commandLine: string, outcome: Outcome): ModuleFailure;
  report(outcome: Outcome): Report;
}

export function planTool({ words, failure, report }: ToolRun, args: AptArguments, target: Reader): Plan {
  const command = {
    isLive: true,
    script: unattended(sh`${words(false)}`, args.policy_rc_d).withGist(words(false).join(' ')),
    failure: (outcome: Outcome) => failure(words(false).join(' '), outcome),
  };
  return {
    work: () => ({ commands: [command] }),
    done: (applied) => report(lastOutcome(applied)),
    async preview() {
      const outcome = outcomeOf(await target.read(unattended(sh`${words(true)}`)));
      if (outcome.rc !== 0) throw failure(words(true).join(' '), outcome);
      return report(outcome);
    },
  };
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

/** What a tool printed. As in Ansible, the `diff` is there in any case, but empty outside diff mode. */
export const outputReport = ({ stdout, stderr }: Pick<Outcome, 'stdout' | 'stderr'>): Report => ({
  result: { ...outputFields(stdout, stderr), diff: {} },
  diff: () => ({ prepared: summaryOf(stdout) }),
});

export const toolFailure = (commandLine: string, { rc, stdout, stderr }: Outcome): ModuleFailure =>
  new ModuleFailure(`'${commandLine}' failed: ${stderr}`, { ...outputFields(stdout, stderr), rc });

export function planAptGet(
  verb: AptVerb,
  operands: readonly string[],
  args: AptArguments,
  target: Reader,
  report: ToolRun['report'],
): Plan {
  const words = (simulate: boolean) => aptGetWords(verb, operands, args, simulate);
  return planTool({ words, failure: toolFailure, report }, args, target);
}

type Patience = ArgumentsOf<typeof refreshOptions> & { readonly lock_timeout?: number };

interface AfterRefresh {
  /** Gets the new time of the package lists. */
  refreshed(time: number): Report;
  gaveUp?(failure: ModuleFailure): Awaitable<Plan>;
}

/** Runs `apt-get update`, again if need be. That alone is no change. */
export function planRefresh(patience: Patience, context: PlanContext, after: AfterRefresh): Plan {
  const { update_cache_retries: tries, update_cache_retry_max_delay: longestDelay, lock_timeout = 60 } = patience;
  const lockDeadline = context.now() + lock_timeout * 1000;
  const script = unattended(sh`apt-get -q update >/dev/null && { ${cacheTimeProbe}; }`);

  function giveUp(message: string, stderr: string): Awaitable<Plan> {
    const failure = new ModuleFailure(`${message}: ${aptComplaints(stderr)}`);
    return after.gaveUp?.(failure) ?? Promise.reject(failure);
  }

  async function retry(failures: number, stderr: string): Promise<Plan> {
    if (/Could not (get|open) lock/.test(stderr)) {
      const isHopeless = stderr.includes('Permission denied') || context.now() >= lockDeadline;
      if (isHopeless) return giveUp('Failed to lock apt for exclusive operation', stderr);
      await context.sleep(1);
      return attempt(failures);
    }
    if (failures + 1 >= tries) return giveUp(`Failed to update apt cache after ${tries} retries`, stderr);
    await context.sleep(Math.min(2 ** failures, longestDelay));
    return attempt(failures + 1);
  }

  const attempt = (failures: number): Plan => ({
    work: () => ({ commands: [{ script, failure: ({ stderr }) => new ModuleFailure(stderr) }] }),
    changed: false,
    failed: ({ message }) => retry(failures, message),
    done(applied) {
      const { stdout, stderr } = lastOutcome(applied);
      // apt-get ends well although a source could not be reached.
      const isPartial = stderr.includes('Some index files failed to download');
      return isPartial ? { next: () => retry(failures, stderr) } : after.refreshed(Number(stdout));
    },
  });
  return attempt(0);
}
