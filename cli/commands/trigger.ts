import { randomUUID } from 'node:crypto';
import { Command, Option } from 'commander';
import type { Backend } from '../../shared/backend/backend.ts';
import { runOptions } from '../../shared/config/run-options.ts';
import type { Options } from '../../shared/requests/api.ts';
import { readTrigger } from '../../shared/requests/trigger.ts';
import type { TriggerDefinition } from '../../shared/triggers/api.ts';
import { definitionsIn, readStackConfig } from '../../shared/triggers/config.ts';
import { checkEvent } from '../../shared/triggers/event.ts';
import { type Firing, FiringStore } from '../../shared/triggers/firings.ts';
import { describeError, ExitCode, misuse } from '../../shared/utilities/diagnostic.ts';
import { readSourceFile, sourceFileText } from '../../shared/utilities/files.ts';
import { examples, wholeNumber } from '../flags.ts';
import { showRun, withBackend } from '../launch.ts';
import { addRunOptions, stackConfigFile, terminalCaller } from '../options.ts';
import { chooseRenderer, isMinimalCallback } from '../output/callbacks.ts';
import { print, printJson, warn } from '../output/terminal.ts';

interface Flags extends Options {
  readonly config: string;
  readonly event?: string;
  readonly history?: boolean;
  readonly last: number;
  readonly json?: boolean;
  readonly pin?: string;
}

const notes = `
The event meets the same guards as one from EventBridge, and on a stack it counts towards them.
A suppressed event exits with 0.
${examples(
  'drover trigger nightly-drift',
  'drover trigger restart-web --event alarm.json --check',
  'drover trigger restart-web --event alarm.json --stack Drover',
  'drover trigger --history --stack Drover',
)}`;

function findDefinition(name: string | undefined, file: string): TriggerDefinition {
  const definitions = definitionsIn(readStackConfig(file));
  const found = definitions.find((definition) => definition.name === name);
  if (found) return found;
  const names = definitions.map((definition) => definition.name).join(', ');
  throw misuse(
    name === undefined ? 'Name a trigger.' : `There is no trigger "${name}".`,
    `${file} has: ${names || 'none'}.`,
  );
}

function readEvent(file: string | undefined, { name, guards }: TriggerDefinition): unknown {
  if (file === undefined) {
    if (guards.kind === 'schedule') return { id: randomUUID(), time: new Date().toISOString() };
    throw misuse(`${name} is a remediation, so it needs an event.`, 'Give a JSON file with --event.');
  }
  const text = sourceFileText(readSourceFile(file === '-' ? '/dev/stdin' : file), file);
  try {
    return checkEvent(JSON.parse(text));
  } catch (error) {
    throw misuse(`${file}: ${describeError(error)}`, 'Give one event, as EventBridge delivers it.');
  }
}

const reasonsOf = ({ suppressed }: Firing): string[] => suppressed.map(({ reason, detail }) => `${reason}: ${detail}`);

function describeFiring(firing: Firing): string {
  const { time, trigger, run, hosts } = firing;
  const outcome = run ? `started ${run}${hosts ? ` on ${hosts.join(', ')}` : ''}` : 'suppressed';
  return [new Date(time).toISOString(), trigger, outcome, ...reasonsOf(firing)].join('  ');
}

async function showHistory({ ports, retentionDays }: Backend, name: string | undefined, flags: Flags) {
  const firings: Firing[] = [];
  for await (const firing of new FiringStore(ports, retentionDays).newestFirst()) {
    if ((name === undefined || firing.trigger === name) && firings.push(firing) === flags.last) break;
  }
  if (flags.json) printJson(firings);
  else print(firings.map(describeFiring).join('\n') || 'No trigger has fired yet.');
  return ExitCode.ok;
}

async function tryTrigger(name: string | undefined, flags: Flags): Promise<number> {
  if (flags.json) throw misuse('--json needs --history.', 'For a run as JSON, set ANSIBLE_STDOUT_CALLBACK=json.');
  const definition = findDefinition(name, flags.config);
  const event = readEvent(flags.event, definition);
  // Templates read the process's clock.
  if (definition.job.env?.TZ) process.env.TZ = definition.job.env.TZ;
  const trigger = await readTrigger(definition, flags, terminalCaller(), true);
  const { program } = trigger.request;
  const renderer = await chooseRenderer(program.settings.stdoutCallback, program.settings);
  const request = { ...trigger.request, hasMinimalOutput: isMinimalCallback(program.settings.stdoutCallback) };
  // A rehearsal must not use up the event, or the hosts' cooldown.
  const scope = flags.check && !definition.job.check ? `${trigger.scope}#check` : trigger.scope;
  return withBackend(flags, async (backend) => {
    await backend.load(program, warn);
    const firing = await backend.fire({ ...trigger, scope, request }, event);
    const { run } = firing;
    for (const reason of reasonsOf(firing)) {
      if (run) warn(`Some hosts are left out (${reason}).`);
      else print(`Suppressed, so nothing runs (${reason}).`);
    }
    return run ? showRun(backend, { id: run }, renderer, (watcher) => backend.resume(run, watcher)) : ExitCode.ok;
  });
}

export async function main(argv: string[]): Promise<number> {
  const command = new Command('drover trigger')
    .description("Tries a schedule or a remediation from a stack's configuration file, with the project as it is now.")
    .argument('[name]', 'which one')
    .option('--event <file>', 'the event, as JSON; a schedule needs none')
    .option('--config <file>', 'the configuration file', stackConfigFile())
    .option('--history', 'list what became of past events, and why any were suppressed')
    .option('--last <count>', 'with --history: how many', wholeNumber(1), 50)
    .option('--json', 'with --history: print JSON')
    .addOption(new Option('--pin <folder>').hideHelp())
    .addHelpText('after', notes);
  const flags = addRunOptions(command, runOptions).parse(argv, { from: 'user' }).opts<Flags>();
  const [name] = command.args;
  if (flags.history) return withBackend(flags, (backend) => showHistory(backend, name, flags));
  if (flags.pin === undefined) return tryTrigger(name, flags);
  await (await import('../pin-trigger.ts')).pinFromInput(flags.pin);
  return ExitCode.ok;
}
