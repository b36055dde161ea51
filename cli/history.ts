// What the commands that look at stored runs share.
import { Command } from 'commander';
import type { Backend } from '../shared/backend/backend.ts';
import type { RunStatus } from '../shared/config/history-options.ts';
import { loadSettings } from '../shared/config/load.ts';
import { chooseRun } from '../shared/requests/history.ts';
import type { RunRecord } from '../shared/run/api.ts';
import { addStackOption, type StackFlags } from './flags.ts';
import { withBackend } from './launch.ts';
import { terminalCaller } from './options.ts';
import { chooseRenderer } from './output/callbacks.ts';
import { isoTime } from './output/format.ts';
import type { Renderer } from './output/renderer.ts';
import { type Colour, warn } from './output/terminal.ts';

export const runColours: Readonly<Record<RunStatus, Colour>> = {
  ok: 'green',
  failed: 'red',
  unreachable: 'brightRed',
  error: 'red',
  cancelled: 'purple',
  running: 'cyan',
  interrupted: 'yellow',
};

export interface HistoryFlags extends StackFlags {
  readonly json?: boolean;
}

/** A command about one run. */
export const runCommand = (name: string, description: string, json: string): Command =>
  addStackOption(
    new Command(`drover ${name}`)
      .description(description)
      .argument('[run]', "the id of the run (default: this project's latest)")
      .option('--json', json),
  );

/** Works on the run that a parsed `runCommand` names. */
export const withRun = <T>(command: Command, work: (backend: Backend, record: RunRecord) => Promise<T>): Promise<T> =>
  withBackend(command.opts<StackFlags>(), async (backend) => work(backend, await chooseRun(backend, command.args[0])));

export const eventsAsJson = 'print each event as a line of JSON';

export async function runRenderer({ json }: HistoryFlags): Promise<Renderer> {
  if (json) return (await import('./output/events.ts')).eventRenderer;
  const settings = loadSettings(terminalCaller(), warn);
  return chooseRenderer(settings.stdoutCallback, settings);
}

/** A run as `--json` gives it. */
export function runAsJson(record: RunRecord, status: RunStatus) {
  const { id, title, startedBy, startedAt, checkMode, revision = null, extraVariables = [], end } = record;
  return {
    id,
    title,
    status,
    startedBy,
    startedAt: isoTime(startedAt),
    endedAt: end ? isoTime(end.time) : null,
    checkMode,
    revision,
    extraVariables,
    exitCode: end?.exitCode ?? null,
    error: end?.error ?? null,
    hosts: end?.hosts ?? null,
  };
}
