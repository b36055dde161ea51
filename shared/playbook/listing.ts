import type { Program } from '../engine/api.ts';
import { blankView } from '../engine/blanks.ts';
import { textOf } from '../engine/written.ts';
import type { Inventory } from '../inventory/api.ts';
import { pyRepr } from '../values/text.ts';
import { evaluateNow } from './environment.ts';
import { fullName } from './load/selection.ts';
import { mainTasks, type Play, type Task } from './model.ts';
import { readPlayPlan } from './plan.ts';
import { loaded } from './program.ts';
import type { Project } from './project.ts';
import { scopeBeforeRun } from './variables/scope.ts';

export { describeTasks, type ProjectDescription, type TaskDescription } from './describe.ts';
export { promptQuestions } from './prompts.ts';

/** With none of the three, the listing is that of `--syntax-check`. */
export interface ListingOptions {
  readonly tasks?: boolean | undefined;
  readonly tags?: boolean | undefined;
  readonly hosts?: boolean | undefined;
  readonly inventory: Inventory;
  /** The hosts that `--limit` leaves. */
  readonly limit?: ReadonlySet<string> | undefined;
}

const sortedTags = (tags: readonly string[]): string => [...new Set(tags)].sort().join(', ');

function taskLine(task: Task): string {
  const name = task.name === undefined ? task.action : fullName(task, textOf(task.name));
  return `      ${name}\tTAGS: [${sortedTags(task.lineage.tags)}]\n`;
}

function describePlay(project: Project, play: Play, number: number, options: ListingOptions): string {
  const { inventory, limit } = options;
  const site = { project, lineage: play.lineage, at: play.at, view: blankView(inventory) };
  const { name, patterns } = evaluateNow(site, scopeBeforeRun(site), (evaluation) =>
    readPlayPlan(project, play, evaluation),
  );
  if (!options.hosts && !options.tasks && !options.tags) return '';
  let text = `\n  play #${number} (${patterns.join(',')}): ${name}\tTAGS: [${[...new Set(play.lineage.tags)].join(',')}]\n`;
  if (options.hosts) {
    const hosts = inventory.match(patterns, project.services.warn).filter((host) => limit?.has(host) ?? true);
    text += `    pattern: ${pyRepr([...patterns])}\n    hosts (${hosts.length}):\n`;
    text += hosts.map((host) => `      ${host}\n`).join('');
  }
  const tasks = mainTasks(play.body).filter((task) => !task.implicit && !task.gathersFacts);
  if (options.tasks) text += `    tasks:\n${tasks.map(taskLine).join('')}`;
  if (!options.tags) return text;
  return `${text}      TASK TAGS: [${sortedTags([...play.lineage.tags, ...tasks.flatMap((task) => task.lineage.tags)])}]\n`;
}

/** The text of `--list-tasks`, `--list-tags`, `--list-hosts` and `--syntax-check`. */
export function listProgram(program: Program, options: ListingOptions): string {
  const { project, plays } = loaded(program);
  let number = 0;
  const parts = plays.map((play, index) => {
    const isFirst = play.playbookIndex !== plays[index - 1]?.playbookIndex;
    number = isFirst ? 1 : number + 1;
    return (isFirst ? `\nplaybook: ${play.playbook}\n` : '') + describePlay(project, play, number, options);
  });
  return parts.join('');
}
