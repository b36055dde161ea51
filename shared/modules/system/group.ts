import { flag, option } from '../../host/commands.ts';
import { ModuleFailure, NotNative } from '../../host/failure.ts';
import type { Outcome } from '../../host/outcome.ts';
import { act } from '../../host/perform.ts';
import { spokenFields } from '../../host/plan.ts';
import { ask, requireNative } from '../../host/reading.ts';
import { sh } from '../../transport/script.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineAction } from '../define.ts';
import { type Group, hasShadowTools, loginDefault, lookUp, parseGroups, shadowTools } from './accounts.ts';

export const groupOptions = {
  name: { required: true },
  state: { default: 'present', choices: ['absent', 'present'] },
  force: { type: 'bool', default: false },
  gid: { type: 'int' },
  system: { type: 'bool', default: false },
  local: { type: 'bool', default: false },
  non_unique: { type: 'bool', default: false },
  gid_min: { type: 'int' },
  gid_max: { type: 'int' },
} as const;

/** The command that brings the group to the wanted state, without its name. Undefined if it is there already. */
export function groupCommand(args: ArgumentsOf<typeof groupOptions>, current: Group | undefined): string[] | undefined {
  if (args.state === 'absent') return current && ['groupdel', ...flag('-f', args.force)];
  const id = [...option('-g', args.gid), ...flag('-o', args.non_unique)];
  if (current) return args.gid === undefined || args.gid === current.gid ? undefined : ['groupmod', ...id];
  const range = [...loginDefault('GID_MIN', args.gid_min), ...loginDefault('GID_MAX', args.gid_max)];
  return ['groupadd', ...id, ...flag('-r', args.system), ...range];
}

export const group = defineAction({
  name: 'group',
  options: groupOptions,
  requiredIf: [['non_unique', true, ['gid']]],
  supportsCheckMode: true,
  readsAhead: true,
  ignoresAccounts: true,
  async run(args, { target, checkMode }) {
    const { name, state, system } = args;
    if (args.local) throw new NotNative('The native group module does not support "local: true".');
    const entry = lookUp('group', name);
    const found = await ask(target, { tools: hasShadowTools, entry });
    requireNative(found.tools, 'group', shadowTools);
    const [current] = parseGroups(found.entry);
    const command = groupCommand(args, current);
    const report = (now: Group | undefined) => ({ name, state, ...(now && { system, gid: now.gid }) });
    if (!command) return report(current);
    if (checkMode) return { changed: true, ...(current && state === 'present' && report(current)) };

    const failure = ({ stderr }: Outcome) => new ModuleFailure(stderr, { name });
    const outcomes = await act(target, [{ script: sh`${command} -- ${name}`, failure }, { script: sh`${entry} || :` }]);
    const [after] = outcomes.splice(-1).flatMap(parseGroups);
    return { changed: true, ...report(after), ...spokenFields(outcomes) };
  },
});
