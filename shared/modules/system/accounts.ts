import { has, isLinux } from '../../host/commands.ts';
import { ModuleFailure, NotNative } from '../../host/failure.ts';
import type { Outcome } from '../../host/outcome.ts';
import { type Script, sh } from '../../transport/script.ts';
import { linesOf } from '../../utilities/lines.ts';

export interface Account {
  readonly name: string;
  readonly password: string;
  readonly uid: number;
  readonly gid: number;
  readonly comment: string;
  readonly home: string;
  readonly shell: string;
}

export interface Group {
  readonly name: string;
  readonly gid: number;
  readonly members: readonly string[];
}

/** Times are in days, and -1 where none is set. */
export interface Shadow {
  readonly password: string;
  readonly min: number;
  readonly max: number;
  readonly warn: number;
  readonly expires: number;
}

export const hasShadowTools = sh`${isLinux} && ${has('getent')} && ${has('useradd')}`;
export const shadowTools = 'Linux with getent and the shadow tools (useradd, groupadd)';

export const isNumeric = (name: string): boolean => /^\s*[+-]?\d+$/.test(name);

/** Looks up an account or a group by name. `getent` would take a number for an id. */
export function lookUp(database: 'passwd' | 'group' | 'shadow', name: string): Script {
  if (isNumeric(name)) throw new NotNative(`The native account modules cannot look up the numeric name "${name}".`);
  return sh`getent -- ${database} ${name}`;
}

/** Only status 2 means that there is no such entry. */
function recordsIn({ rc, stdout, stderr }: Outcome): string[][] {
  if (rc > 2) throw new ModuleFailure(`Could not read the host's accounts: ${stderr.trim() || `exit status ${rc}`}`);
  return linesOf(stdout).map((line) => line.split(':'));
}

export function parseAccount(outcome: Outcome): Account | undefined {
  const [record] = recordsIn(outcome);
  if (!record) return undefined;
  const [name = '', password = '', uid, gid, comment = '', home = '', shell = ''] = record;
  return { name, password, uid: Number(uid), gid: Number(gid), comment, home, shell };
}

export const parseGroups = (outcome: Outcome): Group[] =>
  recordsIn(outcome).map(([name = '', , gid, members]) => ({
    name,
    gid: Number(gid),
    members: members ? members.split(',') : [],
  }));

export function parseShadow(outcome: Outcome): Shadow | undefined {
  const [record] = recordsIn(outcome);
  if (!record) return undefined;
  const days = (index: number) => Number(record[index] || -1);
  return { password: record[1] ?? '', min: days(3), max: days(4), warn: days(5), expires: days(7) };
}

/** The option of useradd and groupadd that overrides an entry of login.defs. */
export const loginDefault = (key: string, value: string | number | undefined): string[] =>
  value === undefined ? [] : ['-K', `${key}=${value}`];
