import { flag, option } from '../../host/commands.ts';
import { ModuleFailure, NotNative } from '../../host/failure.ts';
import type { Outcome } from '../../host/outcome.ts';
import { lastOutcome, type Plan, spokenFields } from '../../host/plan.ts';
import { ask, requireNative } from '../../host/reading.ts';
import { sh } from '../../transport/script.ts';
import type { PlanContext } from '../api.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineModule } from '../define.ts';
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

export type GroupArguments = ArgumentsOf<typeof groupOptions>;

/** The command that brings the group to the wanted state, without its name. Undefined if it is there already. */
export function groupCommand(args: GroupArguments, current: Group | undefined): string[] | undefined {
  if (args.state === 'absent') return current && ['groupdel', ...flag('-f', args.force)];
  const id = [...option('-g', args.gid), ...flag('-o', args.non_unique)];
  if (current) return args.gid === undefined || args.gid === current.gid ? undefined : ['groupmod', ...id];
  const range = [...loginDefault('GID_MIN', args.gid_min), ...loginDefault('GID_MAX', args.gid_max)];
  return ['groupadd', ...id, ...flag('-r', args.system), ...range];
}

async function planGroup(args: GroupArguments, { target }: PlanContext): Promise<Plan> {
  const { name, state, system } = args;
  if (args.local) throw new NotNative('The native group module does not support "local: true".');
  const entry = lookUp('group', name);
  const found = await ask(target, { tools: hasShadowTools, entry }, { printsText: true });
  requireNative(found.tools, 'group', shadowTools);
  const [current] = parseGroups(found.entry);
  const command = groupCommand(args, current);
  const describe = (now: Group | undefined) => ({ name, state, ...(now && { system, gid: now.gid }) });
  if (!command) return { result: describe(current) };

  const failure = ({ stderr }: Outcome) => new ModuleFailure(stderr, { name });
  return {
    work: () => ({ commands: [{ script: sh`${command} -- ${name}`, failure }, { script: sh`${entry} || :` }] }),
    done(applied) {
      const [after] = parseGroups(lastOutcome(applied));
      return { result: { ...describe(after), ...spokenFields(applied.outcomes.slice(0, -1)) } };
    },
    preview: () => (current && state === 'present' ? { result: describe(current) } : {}),
  };
}

export const group = defineModule({
  name: 'group',
  options: groupOptions,
  requiredIf: [['non_unique', true, ['gid']]],
  ignoresAccounts: true,
  plan: planGroup,
});
