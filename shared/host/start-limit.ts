import { type Script, sh } from '../transport/script.ts';

// systemd refuses to start a unit more than five times in ten seconds. A play that stays under that at Ansible's pace
// need not at ours. So before a start, the count is cleared with `reset-failed`.

/**
 * Clears the count of these units, and of those that restart with them. Left alone are a unit that has failed or that
 * systemd had to restart, so that a crash loop still ends, and a limit over more than a minute, which is meant to be met.
 * The script prints nothing and always succeeds.
 */
export const spareStartLimit = (systemctl: Script, units: readonly string[]): Script =>
  sh`(set -f; unset IFS
units=$(${systemctl} show --value -p Id -p ConsistsOf -p BoundBy -p RequiredBy -- ${units}) && [ "$units" ] &&
units=$({ ${systemctl} show -p Id -p ActiveState -p Result -p NRestarts -p StartLimitIntervalUSec -- $units; echo; } |
{ unit= spared=1; while read -r line; do case $line in
(Id=*) unit=\${line#Id=};;
(ActiveState=active|ActiveState=inactive|Result=success|NRestarts=0|*USec=[0-9]s|*USec=[0-9][0-9]s|*USec=1min) ;;
('') [ -z "$spared" ] || printf '%s\\n' $unit; unit= spared=1;;
(*) spared=;;
esac; done; }) && [ "$units" ] && ${systemctl} --no-ask-password reset-failed -- $units
:) </dev/null >/dev/null 2>&1`;

const unit = String.raw`["']?\w[\w@.:-]*["']?`;
const lead = String.raw`(?:^|[;&|(\n])[ \t]*(?:/[\w/]+/)?`;
const ending = String.raw`(?=[\s;&|)]|$)`;
const startingVerb = '(?:start|restart|try-restart|condrestart|reload-or-restart)';
const typedStart = new RegExp(
  String.raw`${lead}(?:systemctl[ \t]+${startingVerb}((?:[ \t]+${unit}${ending})+)|service[ \t]+(${unit})[ \t]+${startingVerb}${ending})`,
  'g',
);

/** The units that a command line plainly starts, as `systemctl restart nginx` and `service nginx restart` do. */
export const unitsStartedBy = (line: string): string[] =>
  [...line.matchAll(typedStart)].flatMap(([, units, service]) => (units ?? service ?? '').match(/[\w@.:-]+/g) ?? []);
