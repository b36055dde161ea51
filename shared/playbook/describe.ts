import type { Inclusion, Node, Program } from '../engine/api.ts';
import { isLiteral, textOf } from '../engine/written.ts';
import { encode } from '../formats/codec.ts';
import type { ResolvedModule } from '../modules/api.ts';
import { isDynamicInclude } from '../modules/early-traits.ts';
import { cached } from '../utilities/cache.ts';
import { DroverError, faultAsValue, formatPosition, ParseError, type Position } from '../utilities/diagnostic.ts';
import { type Dict, isDict, Template } from '../values/value.ts';
import { chooseInclusion } from './actions/include.ts';
import { searchPathOf } from './environment.ts';
import type { Foresight, Use } from './foresight.ts';
import { isLanguageAction } from './load/action-names.ts';
import { loadInclusion } from './load/expand.ts';
import { defaultName, fullName } from './load/selection.ts';
import { builtinName, type Play, type Task, tasksIn } from './model.ts';
import { loaded } from './program.ts';
import { allDependencies, type Project } from './project.ts';

export interface TaskDescription {
  readonly at: Position | undefined;
  readonly name: string;
  /** As written. */
  readonly action: string;
  readonly args: Dict;
  /** The innermost `delegate_to` and `connection`, as written. */
  readonly delegate: string | undefined;
  readonly connection: string | undefined;
  readonly becomeMethod: string | undefined;
  /** Where its relative files are looked for. */
  readonly searchPath: readonly string[];
  /** `controller` actions and includes have no module. Nor has a `templated` action, chosen while it runs. */
  readonly kind: 'module' | 'controller' | 'include' | 'templated';
  /** Undefined for a `module` task if there is no such module. */
  readonly module: ResolvedModule | undefined;
  readonly search: Task['search'];
  /** Why an include was not followed. */
  readonly notFollowed?: 'templated' | DroverError | undefined;
  /** Each place at which it comes up, as a file may be included more than once. */
  readonly uses: readonly Use[];
}

export interface PlayDescription {
  /** With the handlers. */
  readonly uses: readonly Use[];
  readonly handlers: readonly Use[];
  /** False if a role is included that was not read, and may bring more handlers. */
  readonly hasAllHandlers: boolean;
}

export interface ProjectDescription {
  /** Each task once, handlers included. */
  readonly tasks: readonly TaskDescription[];
  readonly program?: Program;
  readonly plays?: readonly PlayDescription[];
  /** The folders of the playbooks and roles. */
  readonly folders: readonly string[];
  /** The playbooks, task files and variable files that were read. */
  readonly files: readonly string[];
}

function kindOf({ action, writtenAction }: Task): TaskDescription['kind'] {
  if (writtenAction instanceof Template) return 'templated';
  if (isDynamicInclude(action)) return 'include';
  return isLanguageAction(action) ? 'controller' : 'module';
}

function describeTask(project: Project, task: Task): Omit<TaskDescription, 'uses'> {
  const kind = kindOf(task);
  const keyword = (name: string) => task.lineage.keywords.get(name)?.map(textOf).at(-1);
  return {
    at: task.at,
    name: task.name === undefined ? defaultName(task) : fullName(task, textOf(task.name)),
    action: task.action,
    args: task.args,
    delegate: keyword('delegate_to'),
    connection: keyword('connection'),
    becomeMethod: keyword('become_method'),
    searchPath: searchPathOf({ project, lineage: task.lineage, at: task.at }),
    kind,
    search: task.search,
    module: kind === 'module' ? project.findModule(task.action, task.search) : undefined,
  };
}

/** What an include may load. */
interface Choice {
  readonly inclusion: Inclusion | DroverError;
  /** Whether a fault in it is sure to be met, as far as variables go. */
  readonly isCertain: boolean;
  readonly isConditional: boolean;
}

function attempt<T>(work: () => T): T | DroverError {
  try {
    return work();
  } catch (error) {
    return faultAsValue(error);
  }
}

/** `isWhole` is false if the run may choose something else. */
function choicesOf(use: Use, foresight: Foresight | undefined): { choices: Choice[]; isWhole: boolean } {
  const { task } = use;
  const written = new Map([...task.args].filter(([name]) => name !== 'apply'));
  if (!foresight) {
    const inclusion = isLiteral(written) && attempt(() => chooseInclusion(task, task.args));
    return {
      choices: inclusion ? [{ inclusion, isCertain: true, isConditional: true }] : [],
      isWhole: Boolean(inclusion),
    };
  }
  const { guesses, isWhole } = foresight.guess(use, written);
  const choices = guesses.map(({ value, loop, isCertain, isConditional }): Choice => {
    const inclusion = attempt(() => {
      const { target, details } = chooseInclusion(task, isDict(value) ? value : written);
      return { target, details: loop ? new Map(details).set('variables', loop) : details };
    });
    return { inclusion, isCertain, isConditional };
  });
  return { choices, isWhole };
}

/** A file may include itself, and its variables may differ each time. */
const mostReadings = 8;

class Describer {
  readonly tasks = new Map<string | Task, TaskDescription & { uses: Use[] }>();
  readonly folders: Set<string>;
  private readonly readings = new Map<string, number>();
  private play = { uses: [] as Use[], handlers: [] as Use[], hasAllHandlers: true };

  constructor(
    private readonly project: Project,
    private readonly foresight: Foresight | undefined,
  ) {
    this.folders = new Set(project.folders);
  }

  describe({ body, handlers }: Play): PlayDescription {
    this.play = { uses: [], handlers: [], hasAllHandlers: true };
    if (this.foresight) this.readings.clear();
    this.visitAll(body, handlers, { isConditional: false, included: [] });
    return this.play;
  }

  private visitAll(nodes: readonly Node[], handlers: readonly Node[], way: Omit<Use, 'task'>): void {
    for (const task of tasksIn(nodes)) this.visit({ ...way, task });
    for (const task of tasksIn(handlers)) {
      this.play.handlers.push({ ...way, task });
      this.visit({ ...way, task });
    }
  }

  private visit(use: Use): void {
    const { task } = use;
    for (const role of task.lineage.roles)
      for (const { path } of [role, ...allDependencies(role)]) this.folders.add(path);
    if (task.implicit) return;
    const key = task.at ? `${formatPosition(task.at)} ${task.action}` : task;
    const description = cached(this.tasks, key, () => ({ ...describeTask(this.project, task), uses: [] }));
    description.uses.push(use);
    this.play.uses.push(use);
    const notFollowed = description.kind === 'include' ? this.follow(use) : undefined;
    if (notFollowed && builtinName(task.action) === 'include_role') this.play.hasAllHandlers = false;
    if (notFollowed && !(description.notFollowed instanceof DroverError))
      this.tasks.set(key, { ...description, notFollowed });
    this.foresight?.pass(use);
  }

  private follow(use: Use): TaskDescription['notFollowed'] {
    const { project, foresight, readings } = this;
    const { choices, isWhole } = choicesOf(use, foresight);
    let notFollowed: TaskDescription['notFollowed'] = isWhole ? undefined : 'templated';
    for (const { inclusion, isCertain, isConditional } of choices) {
      if (inclusion instanceof DroverError) {
        notFollowed = isCertain ? inclusion : (notFollowed ?? 'templated');
        continue;
      }
      const reading = `${use.task.at && formatPosition(use.task.at)} ${inclusion.target} ${encode(inclusion.details.get('args') ?? null)}`;
      readings.set(reading, (readings.get(reading) ?? 0) + 1);
      if ((readings.get(reading) ?? 0) > (foresight ? mostReadings : 1)) continue;
      const expansion = attempt(() => loadInclusion(project, use.task, inclusion));
      if (expansion instanceof DroverError) {
        notFollowed = isCertain || expansion instanceof ParseError ? expansion : (notFollowed ?? 'templated');
        continue;
      }
      const included = expansion.publicRoles.length > 0 ? [...use.included, expansion] : use.included;
      this.visitAll(expansion.nodes, expansion.handlers, { isConditional, included });
    }
    return notFollowed;
  }
}

/**
 * Every task that can be found without running, through includes too if their target is plain text. With `foresight`
 * also through those whose target it can tell, and they are then loaded into its project.
 */
export function describeTasks(program: Program, foresight?: Foresight): ProjectDescription {
  const project = foresight?.project ?? loaded(program).project;
  const describer = new Describer(project, foresight);
  const plays = loaded(program).plays.map((play) => describer.describe(play));
  return {
    tasks: [...describer.tasks.values()],
    program,
    plays,
    folders: [...describer.folders],
    files: project.loadedFiles(),
  };
}

/** See `Program.checkTasks`. */
export function checkTasks(program: Program, isWhole: boolean, warn: (message: string) => void): void {
  for (const { notFollowed, module, at } of describeTasks(program).tasks) {
    if (notFollowed instanceof DroverError && isWhole) throw notFollowed;
    if (module?.how === 'unsupported') warn(`${at ? `${formatPosition(at)}: ` : ''}${module.reason}`);
  }
}
