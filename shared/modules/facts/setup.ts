import { NotNative } from '../../host/failure.ts';
import { matchesGlob } from '../../utilities/glob.ts';
import { mergeDicts } from '../../values/merge.ts';
import { type Plain, type PlainObject, toDict } from '../../values/plain.ts';
import { pyStr } from '../../values/text.ts';
import { type Dict, isDict, isList } from '../../values/value.ts';
import type { Module, ModuleContext, PlanContext } from '../api.ts';
import { type ArgumentsOf, parseArguments } from '../arguments.ts';
import { choosePython } from '../bridge/interpreter.ts';
import { defineModule } from '../define.ts';
import { pythonExecutable } from './platform.ts';
import { selectCollectors } from './subsets.ts';
import { type Collector, readingFor, type Survey } from './survey.ts';

export function collectFacts(collectors: readonly Collector[], survey: Survey, warn: (message: string) => void) {
  const facts: PlainObject = {};
  for (const collector of collectors) Object.assign(facts, collector.collect(survey, facts, warn));
  return facts;
}

function filtered(facts: readonly (readonly [string, Plain | undefined])[], patterns: readonly string[]) {
  const matches = (name: string, pattern: string) =>
    pattern === '' || matchesGlob(pattern, name) || matchesGlob(`ansible_${pattern}`, name);
  return facts.filter(([name]) => patterns.length === 0 || patterns.some((pattern) => matches(name, pattern)));
}

const setupOptions = {
  gather_subset: { type: 'list', elements: 'str', default: ['all'] },
  gather_timeout: { type: 'int', default: 10 },
  filter: { type: 'list', elements: 'str', default: [] },
  // Text, because it is expanded in the one round trip.
  fact_path: { default: '/etc/ansible/facts.d' },
} as const;

async function readFacts(args: ArgumentsOf<typeof setupOptions>, context: PlanContext): Promise<PlainObject> {
  const collectors = selectCollectors(args.gather_subset);
  const { select: python, discovers } = await choosePython(context);
  const options = { factPath: args.fact_path, timeoutSeconds: args.gather_timeout, python, now: context.now() };
  const { script, read } = readingFor(collectors.map((collector) => collector.needs(options)));
  const survey = read(await context.target.read(script));
  if (!survey.text('uname')?.startsWith('Linux')) throw new NotNative('The native setup module knows only Linux.');
  if (survey.has('no proc')) throw new NotNative('The native setup module needs /proc.');
  if (!survey.has('/dev/null') || survey.has('other stat'))
    throw new NotNative('The native setup module needs the head and stat of GNU or BusyBox.');

  const collected = collectFacts(collectors, survey, (message) => context.warn(message));
  const prefixed = Object.entries(collected).map(([name, fact]) => [`ansible_${name}`, fact] as const);
  const facts = filtered([...prefixed, ['gather_subset', args.gather_subset], ['module_setup', true]], args.filter);
  const discovered = discovers ? pythonExecutable(survey) : undefined;
  return { ...Object.fromEntries(facts), discovered_interpreter_python: discovered };
}

/** One subset of a Linux host's facts. Their names start with `ansible_`. */
export const readSubset = (subset: string, context: PlanContext): Promise<PlainObject> =>
  readFacts(
    parseArguments('setup', { options: setupOptions }, toDict({ gather_subset: ['!all', '!min', subset] })),
    context,
  );

export const setup = defineModule({
  name: 'ansible.legacy.setup',
  options: setupOptions,
  readsAhead: false,
  plan: async (args, context) => ({ result: { ansible_facts: await readFacts(args, context) } }),
});

/** By argument, the word that Ansible's warning has for it. */
const setupOnly = new Map([
  ['gather_subset', 'subset'],
  ['gather_timeout', 'timeout'],
  ['filter', 'filter'],
]);

function argumentsFor(module: string, given: Dict, context: ModuleContext): Dict {
  if (/^(ansible\.(builtin|legacy)\.)?setup$/.test(module)) return given;
  const passed = new Map(given);
  for (const [name, word] of setupOnly) {
    const value = pyStr(given.get(name) ?? null);
    const asksForAll = name === 'gather_subset' && ['all', "['all']"].includes(value);
    if (passed.delete(name) && !asksForAll) context.warn(`Not passing ${word}(${value}) to ${module}`);
  }
  return passed;
}

/** Runs `setup`, or the modules that `ansible_facts_modules` names, and merges their facts. */
export const gatherFacts: Module = {
  traits: { needsController: true },
  async run(args, context) {
    const chosen = await context.variable('ansible_facts_modules');
    const names = isList(chosen) ? chosen.map(pyStr) : pyStr(chosen ?? 'smart').split(/\s*,\s*/);
    const given = new Map([...args].filter(([name, value]) => name !== 'parallel' && value !== null));
    if (names.includes('smart') && (await context.variable('ansible_network_os'))) {
      const msg =
        'Facts of network devices (ansible_network_os) are not supported. Set gather_facts: false, or ansible_facts_modules.';
      return toDict({ changed: false, failed: true, msg });
    }
    let facts: Dict = new Map();
    const failures: Dict = new Map();
    for (const name of names) {
      const module = name === 'smart' ? 'ansible.legacy.setup' : name;
      const result = await context.runModule(module, argumentsFor(module, given, context));
      if (result.get('failed')) failures.set(module, result);
      const found = !failures.has(module) && (result.get('ansible_facts') ?? null);
      if (isDict(found)) facts = mergeDicts(facts, found, { recursive: true, listMerge: 'append_rp' });
    }
    if (failures.size === 0) return toDict({ changed: false, ansible_facts: facts });
    const causes = [...failures.values()].map((result) => (isDict(result) ? pyStr(result.get('msg') ?? '') : ''));
    const msg = `The following modules failed to execute: ${[...failures.keys()].join(', ')}. ${causes.join(' ')}`;
    return toDict({ changed: false, failed: true, msg, ansible_facts: facts, failed_modules: failures });
  },
};
