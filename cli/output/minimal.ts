import type { Settings } from '../../shared/config/settings.ts';
import type { Status } from '../../shared/engine/api.ts';
import type { RunEvent } from '../../shared/run/api.ts';
import { diffOf } from '../../shared/run/shown/diff.ts';
import { isLost, isPlainCommand, textField } from '../../shared/run/shown/fields.ts';
import { paintDiff } from './diff.ts';
import { Fold } from './fold.ts';
import type { Renderer, ResultEvent } from './renderer.ts';
import { dumpResult, type ResultStyle, showWarnings, statusColours, timeless } from './results.ts';
import { print, printPainted, warn } from './terminal.ts';

const captions: Readonly<Record<Status, string>> = {
  ok: 'SUCCESS',
  changed: 'CHANGED',
  skipped: 'SKIPPED',
  failed: 'FAILED',
  unreachable: 'UNREACHABLE',
};

function commandOutput({ status, result }: ResultEvent, oneLine: boolean): string {
  const start = `${captions[status]} | rc=${result.has('rc') ? textField(result, 'rc') : -1}`;
  const [stdout = '', stderr = '', msg = ''] = ['stdout', 'stderr', 'msg'].map((name) => textField(result, name));
  if (!oneLine) return `${start} >>\n${stdout}${stderr}${msg}`;
  const flat = (text: string): string => text.replaceAll('\n', '\\n').replaceAll('\r', '\\r');
  return `${start} | (stdout) ${flat(stdout)}${stderr ? ` (stderr) ${flat(stderr)}` : ''}`;
}

function describe(event: ResultEvent, action: string, style: ResultStyle, oneLine: boolean): string {
  const { status, result } = event;
  if (status === 'skipped') return 'SKIPPED';
  if (status === 'unreachable' && oneLine) return `UNREACHABLE!: ${textField(result, 'msg')}`;
  if (isPlainCommand(action, result) && status !== 'unreachable') return commandOutput(event, oneLine);
  const fields = dumpResult(event, action, style, oneLine ? 0 : 4);
  const mark = isLost(status) ? '!' : '';
  return `${captions[status]}${mark} => ${oneLine ? fields.replaceAll('\n', '') : fields}`;
}

/** The output of the ad hoc `ansible` command. */
export function minimalRenderer(settings: Settings, oneLine: boolean): Renderer {
  const actions = new Map<string, string>();
  const fold = new Fold();
  function show(event: RunEvent): void {
    if (event.kind === 'play' && event.hosts === 0) warn('No hosts matched, nothing to do');
    if (event.kind === 'play') fold.expect(oneLine ? 0 : event.hosts, settings);
    if (event.kind === 'task') actions.set(event.task.id, event.task.action);
    if (event.kind === 'end') fold.flush();
    if (event.kind !== 'result') return;
    const shown = fold.isOn ? timeless(event) : event;
    const diff = oneLine ? [] : diffOf(event);
    const action = actions.get(event.task) ?? '';
    const said = describe(shown, action, settings, oneLine);
    showWarnings(event);
    fold.add(event, [...diff, said].join('\n'), (hosts, shared) => {
      if (diff.length > 0) printPainted(paintDiff(diff.map(shared)));
      print(`${hosts} | ${shared(said)}`, statusColours[event.status]);
    });
  }
  return Object.assign(show, { flush: () => fold.flush() });
}
