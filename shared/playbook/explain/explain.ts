import type { Program } from '../../engine/api.ts';
import { textOf, withoutMarks } from '../../engine/written.ts';
import { encode } from '../../formats/codec.ts';
import type { LiveInventory } from '../../inventory/inventory.ts';
import { isGlobal } from '../../template/runtime/globals.ts';
import { DroverError, formatPosition } from '../../utilities/diagnostic.ts';
import { closest } from '../../utilities/suggest.ts';
import { pyEquals } from '../../values/compare.ts';
import { isDict, isList, sourceText, Template, type Value } from '../../values/value.ts';
import type { Site } from '../environment.ts';
import { loopControlOf } from '../execute/loop-items.ts';
import { defaultName, fullName } from '../load/selection.ts';
import type { Task } from '../model.ts';
import { factsSetBy } from '../names-set.ts';
import { loaded } from '../program.ts';
import type { Explanation, Question, Sight, Upshot } from './api.ts';
import { needsRun, Rehearsal, type Traced } from './rehearsal.ts';

const holdsExpressions = /^(when|until|changed_when|failed_when|that|var)$/;

function mentions(value: Value, word: RegExp, isExpression = false): boolean {
  if (isList(value)) return value.some((item) => mentions(item, word, isExpression));
  if (isDict(value))
    return [...value].some(([key, entry]) => mentions(entry, word, holdsExpressions.test(textOf(key))));
  const isEvaluated = isExpression || value instanceof Template || sourceText(value)?.startsWith('var=');
  return Boolean(isEvaluated) && word.test(sourceText(value) ?? '');
}

function upshotOf({ outcome, unsettled, isHidden }: Traced<Value | undefined>, { name, mask }: Question): Upshot {
  const others = unsettled.filter((other) => other !== name);
  if (others.length > 0) return { kind: 'unknown', reason: `it depends on ${others.join(', ')}` };
  if (unsettled.length > 0) return { kind: 'unknown', reason: 'a fact or a task may set it' };
  if (isHidden) return { kind: 'hidden' };
  if (outcome instanceof DroverError) {
    const isForRun = outcome.message.includes(needsRun);
    return isForRun
      ? { kind: 'unknown', reason: needsRun }
      : { kind: 'error', reason: textOf(mask(outcome.describe())) };
  }
  return outcome === undefined ? { kind: 'undefined' } : { kind: 'value', value: outcome };
}

/** The variables that each turn of the task's loop sets. */
function namesOfLoop(task: Task | undefined): string[] {
  if (!task?.loop) return [];
  const control = loopControlOf(task);
  return ['ansible_loop', textOf(control.get('loop_var') ?? 'item'), textOf(control.get('index_var') ?? '')];
}

async function sightAt(
  rehearsal: Rehearsal,
  site: Site,
  question: Question,
  task: Task | undefined,
): Promise<Omit<Sight, 'tasks'>> {
  const { name, host, mask } = question;
  const scope = await rehearsal.scopeAt(site);
  const traced = await rehearsal.evaluate(site, scope, (evaluation) => evaluation.variable(name));
  const own = rehearsal.variable(site, scope, name);
  const ofLoop = namesOfLoop(task).filter((each) => traced.read.some((read) => read.name === each));
  const upshot = upshotOf({ ...traced, unsettled: [...new Set([...traced.unsettled, ...ofLoop])] }, question);
  const winner = own.definitions.find(({ verdict }) => verdict === 'wins');
  // A vaulted `root` is no reason to hide one that stands in the open.
  const isAsWritten = upshot.kind === 'value' && pyEquals(winner?.written ?? null, upshot.value);
  const references = traced.read.filter(
    (other) => !(other.name === name && other.host === host) && !['hostvars', 'vars'].includes(other.name),
  );
  return {
    ...own,
    upshot: upshot.kind === 'value' && !isAsWritten ? { kind: 'value', value: mask(upshot.value) } : upshot,
    // Jinja's own functions, such as `lookup`, are asked for as variables first.
    references: references.filter(({ name, definitions }) => definitions.length > 0 || !isGlobal(name)),
  };
}

/** Tasks that agree on these see the same. */
const keyOf = ({ definitions, upshot }: Omit<Sight, 'tasks'>): string =>
  encode([
    definitions.map(({ at, verdict, written = null }) => [at, verdict, withoutMarks(written)]),
    upshot.kind === 'value' ? withoutMarks(upshot.value) : upshot.kind,
  ]);

/** `program` and `inventory` must have been loaded while `tracingMerges`, and this must be called before that ends. */
export async function explainIn(program: Program, inventory: LiveInventory, question: Question): Promise<Explanation> {
  const { project, plays } = loaded(program);
  const { host, name } = question;
  const word = new RegExp(`(?<![\\w.])${name}(?!\\w)`);
  const sights = new Map<string, Sight & { tasks: Sight['tasks'][number][] }>();
  let ofLastUse: Sight | undefined;
  let ofLastPlay: Sight | undefined;
  let names: string[] = [];

  async function look(site: Site, task?: Task): Promise<Sight> {
    const seen = await sightAt(rehearsal, site, question, task);
    const sight = sights.get(keyOf(seen)) ?? { ...seen, tasks: [] };
    sights.set(keyOf(seen), sight);
    if (task?.at)
      sight.tasks.push({ name: task.name ? fullName(task, textOf(task.name)) : defaultName(task), at: task.at });
    return sight;
  }

  const rehearsal: Rehearsal = new Rehearsal(project, inventory, question, async (task, site) => {
    if (task.gathersFacts) return;
    const sight = await look(site, task);
    const setsIt = factsSetBy(task).includes(name);
    if (!setsIt && mentions(task.written, word)) ofLastUse = sight;
  });
  for (const play of plays) {
    if (!(await rehearsal.play(play))) continue;
    const site = rehearsal.siteOf(play);
    ofLastPlay = await look(site);
    names = [...(await rehearsal.scopeAt(site)).names()];
  }
  const defining = [...sights.values()].filter(({ definitions }) => definitions.length > 0);
  const first = ofLastUse ?? (ofLastPlay?.definitions.length ? ofLastPlay : (defining.at(-1) ?? ofLastPlay));
  if (!first) {
    throw new DroverError(`No play has the host ${host}.`, {
      remedy: 'Leave out the playbook to see what the inventory says.',
    });
  }
  return {
    sights: [first, ...[...sights.values()].filter((sight) => sight !== first && addsTo(first, sight))],
    notes: [...rehearsal.notes].map(([note, at]) => (at ? `${formatPosition(at)}: ${note}` : note)),
    similar: defining.length === 0 ? closest(name, names) : undefined,
  };
}

/** Whether it has another upshot, or a definition that `first` lacks. */
function addsTo(first: Sight, other: Sight): boolean {
  const places = new Set(first.definitions.map(({ at, level }) => encode([at, level])));
  const isSame = keyOf({ ...first, definitions: [] }) === keyOf({ ...other, definitions: [] });
  return !isSame || other.definitions.some(({ at, level }) => !places.has(encode([at, level])));
}
