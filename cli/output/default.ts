import type { Settings } from '../../shared/config/settings.ts';
import type { Progress, ShownResult } from '../../shared/engine/api.ts';
import { dumpJson } from '../../shared/formats/json.ts';
import { isDynamicInclude } from '../../shared/modules/early-traits.ts';
import type { RunEvent, TaskInfo } from '../../shared/run/api.ts';
import { diffOf } from '../../shared/run/shown/diff.ts';
import { isHidden, isLost, printable, showsFields, textField, without } from '../../shared/run/shown/fields.ts';
import { formatPosition } from '../../shared/utilities/diagnostic.ts';
import { pyStr } from '../../shared/values/text.ts';
import { isList, type Value } from '../../shared/values/value.ts';
import { paintDiff } from './diff.ts';
import { Fold } from './fold.ts';
import { hostRange, shortRange } from './host-range.ts';
import { byHost, recapLine } from './recap.ts';
import type { Renderer, ResultEvent } from './renderer.ts';
import { dumpResult, statusColours, timeless, warningsOf } from './results.ts';
import { banner, type Colour, print, printPainted, warn } from './terminal.ts';

const unknownTask: TaskInfo = { id: '', name: 'unfinished task', action: '' };
const labelText = (label: Value | undefined): string => pyStr(printable(label ?? null));

type Line = ShownResult & { readonly host: string; readonly ignored?: boolean | undefined; readonly isFinal?: boolean };

/** The output of Ansible's default callback. */
class DefaultOutput {
  private readonly tasks = new Map<string, TaskInfo>();
  /** Hosts whose current task has shown its items. */
  private readonly looped = new Set<string>();
  private readonly origins = new Set<string>();
  readonly fold = new Fold();
  private underBanner: string | undefined;
  private isFree = false;
  private hasPlayed = false;

  constructor(private readonly settings: Settings) {}

  show(event: RunEvent): void {
    const isOfHost = ['result', 'progress'].includes(event.kind) || (this.isFree && event.kind === 'task');
    if (!isOfHost) this.fold.flush();
    if (event.kind === 'play') {
      this.fold.expect(event.hosts, this.settings);
      [this.hasPlayed, this.isFree, this.underBanner] = [true, event.free, undefined];
      banner(event.name.trim() ? `PLAY [${event.name.trim()}]` : 'PLAY');
      if (event.hosts === 0) print('skipping: no hosts matched', 'cyan');
    } else if (event.kind === 'task') {
      this.tasks.set(event.task.id, event.task);
      const { displayOkHosts, displaySkippedHosts } = this.settings;
      if (!this.isFree && !event.task.optional && displayOkHosts && displaySkippedHosts) this.showBanner(event.task);
    } else if (event.kind === 'progress')
      this.showProgress(this.tasks.get(event.task) ?? unknownTask, event.host, event.progress);
    else if (event.kind === 'result') this.showResult(this.tasks.get(event.task) ?? unknownTask, event);
    else if (event.kind === 'included') {
      const item = event.label === undefined ? '' : ` => (item=${labelText(event.label)})`;
      const hosts = this.fold.isOn ? hostRange(event.hosts, shortRange) : event.hosts.join(', ');
      print(`included: ${event.target} for ${hosts}${item}`, 'cyan');
    } else if (event.kind === 'noHostsLeft') banner('NO MORE HOSTS LEFT');
    else if (event.kind === 'end' && (this.hasPlayed || !event.end.error)) this.showRecap(event);
  }

  private bannerKey({ id, name, at }: TaskInfo): string {
    return this.isFree ? `${at?.file}:${at?.line}:${name}` : id;
  }

  private showBanner(task: TaskInfo): void {
    const { name, handler, at } = task;
    const key = this.bannerKey(task);
    if (key === this.underBanner) return;
    this.underBanner = key;
    banner(`${handler ? 'RUNNING HANDLER' : 'TASK'} [${name.trim()}]`);
    if (at && this.settings.verbosity >= 2) print(`task path: ${at.file}:${at.line}`, 'grey');
  }

  /** Says once where a task that failed is written. */
  private showOrigin({ at }: TaskInfo, { result }: ShownResult): void {
    const origin = at && formatPosition(at);
    if (!origin || this.origins.has(origin)) return;
    this.origins.add(origin);
    const cause = textField(result, 'msg').split('\n', 1)[0];
    print(
      `[ERROR]: Task failed${cause ? `: ${cause.replace(/^Task failed: /, '')}` : '.'}\nOrigin: ${origin}\n`,
      'red',
    );
  }

  /** Banner, diff and warnings come before the line itself. The host stands between `before` and `after`. */
  private showLine(task: TaskInfo, whole: Line, before: string, after = ''): void {
    if (isHidden(whole.status, this.settings)) return;
    const shown = this.fold.isOn ? timeless(whole) : whole;
    const { host, status, delegate, ignored, isFinal } = shown;
    const diff = diffOf(shown);
    const detail = showsFields(shown, this.settings.verbosity)
      ? ` => ${dumpResult(shown, task.action, this.settings)}`
      : '';
    const arrow = delegate && delegate !== host && status !== 'skipped' ? ` -> ${delegate}` : '';
    const warnings = warningsOf(shown);
    const parts = [this.bannerKey(task), before, arrow, after, detail, ignored, ...diff, ...warnings];
    this.fold.add(shown, parts.join('\n'), (hosts, shared) => {
      this.showBanner(task);
      if (diff.length > 0) printPainted(paintDiff(diff.map(shared)));
      for (const warning of warnings) warn(shared(warning));
      if (status === 'failed' && isFinal && !ignored) this.showOrigin(task, shown);
      print(`${before} [${hosts}${arrow}]${shared(after + detail)}`, statusColours[status]);
      if (ignored) print('...ignoring', 'cyan');
    });
  }

  /** A line without a result of its own. */
  private showNote(task: TaskInfo, host: string, text: (hosts: string) => string, colour: Colour): void {
    this.fold.add({ host, status: 'ok' }, `${this.bannerKey(task)}\n${text('')}`, (hosts) => {
      this.showBanner(task);
      print(text(hosts), colour);
    });
  }

  private showProgress(task: TaskInfo, host: string, progress: Progress): void {
    if (progress.kind === 'retry') {
      const left = `(${progress.retriesLeft} retries left).`;
      this.showNote(task, host, (hosts) => `FAILED - RETRYING: [${hosts}]: ${task.name} ${left}`, 'grey');
      return;
    }
    this.looped.add(host);
    const { status } = progress;
    const [line, item] = [{ ...progress, host }, `(item=${labelText(progress.label)})`];
    if (status === 'skipped') this.showLine(task, line, 'skipping:', ` => ${item} `);
    else if (isLost(status)) this.showLine(task, line, 'failed:', ` ${item}`);
    else if (!isDynamicInclude(task.action)) this.showLine(task, line, `${status}:`, ` => ${item}`);
  }

  private showResult(task: TaskInfo, event: ResultEvent): void {
    const { status, result, host } = event;
    const line = { ...event, isFinal: true };
    const itemsWereShown = this.looped.delete(host) && isList(result.get('results'));
    if (status === 'skipped') this.showLine(task, { ...line, result: without(result, ['results']) }, 'skipping:');
    else if (status === 'unreachable') this.showLine(task, line, 'fatal:', ': UNREACHABLE!');
    else if (event.includes) this.showBanner(task);
    else if (!itemsWereShown && status === 'failed') this.showLine(task, line, 'fatal:', ': FAILED!');
    else if (!itemsWereShown) this.showLine(task, line, `${status}:`);
    else if (event.ignored) this.showNote(task, host, () => '...ignoring', 'cyan');
  }

  private showRecap({ stats, customStats }: Extract<RunEvent, { kind: 'end' }>): void {
    banner('PLAY RECAP');
    this.fold.expect(stats.size, this.settings);
    for (const [host, counts] of byHost(stats)) {
      const status = counts.failures + counts.unreachable > 0 ? 'failed' : 'ok';
      this.fold.add({ host, status }, Object.values(counts).join(), (hosts) => printPainted(recapLine(hosts, counts)));
    }
    this.fold.flush();
    print('');
    if (!this.settings.showCustomStats || customStats.size === 0) return;
    banner('CUSTOM STATS: ');
    for (const [host, values] of byHost(customStats)) {
      print(`\t${host === '_run' ? 'RUN' : host}: ${dumpJson(printable(values), { sortKeys: true })}`);
    }
    print('');
  }
}

export function defaultRenderer(settings: Settings): Renderer {
  const output = new DefaultOutput(settings);
  return Object.assign((event: RunEvent) => output.show(event), { flush: () => output.fold.flush() });
}
