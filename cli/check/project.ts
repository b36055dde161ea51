import { lazySecrets } from '../../shared/backend/lazy-secrets.ts';
import type { ProgramOptions } from '../../shared/engine/api.ts';
import { listOf } from '../../shared/engine/written.ts';
import type { Inventory } from '../../shared/inventory/api.ts';
import { earlyTraitsOf } from '../../shared/modules/early-traits.ts';
import { NeedsRsync } from '../../shared/modules/synchronize/api.ts';
import { controllerActions } from '../../shared/playbook/actions/index.ts';
import { describeTasks, type TaskDescription } from '../../shared/playbook/describe.ts';
import { foreseeTransfers } from '../../shared/playbook/foreseen-transfers.ts';
import { Foresight } from '../../shared/playbook/foresight.ts';
import { builtinName } from '../../shared/playbook/model.ts';
import { loaded } from '../../shared/playbook/program.ts';
import type { Workspace } from '../../shared/run/api.ts';
import { frontEndOf } from '../../shared/run/front-ends.ts';
import { localWorkspace } from '../../shared/run/workspace.ts';
import { parseCondition, parseFile, parseInline } from '../../shared/template/syntax/parse.ts';
import { DroverError, formatPosition, type Position } from '../../shared/utilities/diagnostic.ts';
import { readSourceFile, statIfPresent } from '../../shared/utilities/files.ts';
import { positionOf } from '../../shared/values/positions.ts';
import { type Dict, isDict, isList, Template, type Value } from '../../shared/values/value.ts';
import { warn } from '../output/terminal.ts';
import { ArgumentChecker } from './arguments.ts';
import { everywhere, type Finding } from './finding.ts';
import { checkHandlers } from './handlers.ts';
import { checkAccess, checkTask, noteOf, refusalOf } from './tasks.ts';
import { findTemplates } from './template-files.ts';
import { checkPlugin, type PluginUse, pluginUses } from './templates.ts';

const conditionKeywords = ['when', 'until', 'changed_when', 'failed_when'];
const accessVariables = [
  ['ansible_connection', 'connection'],
  ['ansible_become_method', 'become'],
] as const;

/** Goes through all that the author wrote, for the plugins it names. */
class Scanner {
  readonly uses: PluginUse[] = [];
  readonly findings: Finding[] = [];
  private readonly seen = new Set<Value>();

  constructor(
    private readonly options: ProgramOptions,
    private readonly taskPlaces: ReadonlySet<string>,
  ) {}

  private parse(at: Position | undefined, parse: () => unknown, locate = (_line: number) => at): void {
    const refusal = refusalOf(() => this.uses.push(...pluginUses(parse(), locate)));
    if (refusal) this.findings.push(everywhere({ at, kind: 'template', name: 'syntax' }, 'unsupported', refusal));
  }

  private conditions(value: Value | undefined, at: Position | undefined): void {
    for (const text of listOf(value)) if (typeof text === 'string' && text) this.parse(at, () => parseCondition(text));
  }

  value(value: Value, fallback?: Position): void {
    if (typeof value !== 'object' || this.seen.has(value)) return;
    this.seen.add(value);
    if (value instanceof Template) this.parse(value.at ?? fallback, () => parseInline(value.source).body);
    if (isDict(value)) this.keys(value, fallback);
    if (isDict(value) || isList(value)) for (const entry of value.values()) this.value(entry, fallback);
  }

  private keys(dict: Dict, fallback: Position | undefined): void {
    const at = (key: Value) => positionOf(dict, key) ?? fallback;
    for (const [variable, kind] of accessVariables) {
      const name = dict.get(variable);
      if (typeof name === 'string') this.findings.push(...checkAccess(kind, name, at(variable), this.options));
    }
    const start = positionOf(dict);
    const holdsTasks = ['block', 'role', 'import_tasks', 'import_role'].some((key) => dict.has(key));
    if (!holdsTasks && !(start && this.taskPlaces.has(formatPosition(start)))) return;
    for (const keyword of conditionKeywords) this.conditions(dict.get(keyword), at(keyword));
    for (const key of dict.keys())
      if (typeof key === 'string' && key.startsWith('with_'))
        this.uses.push({ at: at(key), kind: 'lookup', name: key.slice(5) });
  }

  /** What a task evaluates besides its own text. */
  task(task: TaskDescription, foresight: Foresight): void {
    const { action, args, at, module } = task;
    const { conditionsIn } = controllerActions.get(builtinName(action)) ?? {};
    if (conditionsIn) this.conditions(args.get(conditionsIn), at);
    for (const refusal of foreseeTransfers(task, foresight).filter((each) => each instanceof DroverError)) {
      const found = everywhere({ at, kind: 'argument', name: 'rsync options' }, 'unsupported', noteOf(refusal));
      this.findings.push(refusal instanceof NeedsRsync ? { ...found, embedded: 'native' } : found);
    }
    if (!module || !earlyTraitsOf(module.name).rendersSource) return;
    const { files, findings } = findTemplates(task, foresight);
    this.findings.push(...findings);
    const delimiters = Object.fromEntries(
      [...args].filter(([name, text]) => /_(start|end)_string$/.test(String(name)) && typeof text === 'string'),
    );
    for (const file of files) {
      const locate = (line: number) => ({ file, line, column: 1 });
      this.parse(locate(1), () => parseFile(readSourceFile(file).toString(), delimiters).body, locate);
    }
  }
}

/** The workspace has no way to AWS, so an inventory that needs one stays unread. */
async function readInventory(workspace: Workspace): Promise<Inventory | Finding> {
  const isGiven = workspace.options.settings.inventory.some((source) => source.includes(',') || statIfPresent(source));
  try {
    return workspace.openInventory(await workspace.resolveInventory(isGiven ? warn : () => {}));
  } catch (error) {
    return unreadInventory(error);
  }
}

function unreadInventory(error: unknown): Finding {
  if (!(error instanceof DroverError)) throw error;
  return everywhere({ at: error.at, kind: 'project', name: 'inventory' }, 'unknown', noteOf(error));
}

function scanInventory(inventory: Inventory, scanner: Scanner, folders: readonly string[]): void {
  try {
    for (const host of inventory.match('all')) {
      const variables = inventory.variables(host, folders);
      const file = variables.get('inventory_file');
      scanner.value(variables, typeof file === 'string' ? { file, line: 1, column: 1 } : undefined);
    }
  } catch (error) {
    scanner.findings.push(unreadInventory(error));
  }
}

const inOrder = (a: Finding, b: Finding): number =>
  (a.at?.file ?? '').localeCompare(b.at?.file ?? '') || (a.at?.line ?? 0) - (b.at?.line ?? 0);

/** How each task and plugin of a project would run. It connects to nothing. */
export async function checkProject(options: ProgramOptions): Promise<Finding[]> {
  const cloud = lazySecrets();
  const program = await frontEndOf(options).load({ cloud, warn, keepsUnknownModules: true });
  const { project } = loaded(program);
  const inventory = await readInventory(localWorkspace(options, { cloud }));
  const foresight = new Foresight(project, 'match' in inventory ? inventory : undefined);
  const { tasks, files, plays = [] } = describeTasks(program, foresight);
  const argumentChecker = new ArgumentChecker(options);
  const scanner = new Scanner(options, new Set(tasks.flatMap(({ at }) => (at ? [formatPosition(at)] : []))));
  for (const file of files) scanner.value(project.loader.load(file));
  for (const task of tasks) scanner.task(task, foresight);
  scanner.value(options.extraVars);
  if ('match' in inventory) scanInventory(inventory, scanner, [...project.playbookFolders]);
  else scanner.findings.push(inventory);
  const findings = [
    ...checkAccess('connection', options.settings.connection, undefined, options),
    ...checkAccess('become', options.settings.becomeMethod, undefined, options),
    ...(await Promise.all(tasks.map((task) => checkTask(task, options)))).flat(),
    ...(await Promise.all(tasks.map((task) => argumentChecker.check(task)))).flat(),
    ...plays.flatMap((play) => checkHandlers(play, foresight)),
    ...scanner.findings,
  ];
  for (const use of scanner.uses) findings.push(...(await checkPlugin(use, project.findPlugin)));
  const distinct = new Map(
    findings.map((found) => [JSON.stringify([found.at, found.kind, found.name, found.embedded]), found]),
  );
  return [...distinct.values()].sort(inOrder);
}
