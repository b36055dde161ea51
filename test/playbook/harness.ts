import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { after } from 'node:test';
import { openBackend } from '../../shared/backend/open.ts';
import { defaultSettings } from '../../shared/config/load.ts';
import type { Settings } from '../../shared/config/settings.ts';
import type { ProgramOptions } from '../../shared/engine/api.ts';
import { dumpJson } from '../../shared/formats/json.ts';
import type { RunEvent } from '../../shared/run/api.ts';
import { frontEndOf } from '../../shared/run/front-ends.ts';
import { newRunId } from '../../shared/run/ids.ts';

export type Files = Record<string, string>;
export type Overrides = Partial<Omit<ProgramOptions, 'settings'>> & { settings?: Partial<Settings> };

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'drover-playbook-')));
after(() => rmSync(scratch, { recursive: true, force: true }));

const hosts = 'one ansible_connection=local\ntwo ansible_connection=local\n';

/** Writes a project whose playbook is play.yml, with two local hosts. */
export function project(files: Files, overrides: Overrides = {}): ProgramOptions {
  const cwd = mkdtempSync(join(scratch, 'project-'));
  for (const [name, text] of Object.entries({ 'hosts.ini': hosts, ...files })) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  return {
    source: { playbooks: ['play.yml'] },
    cwd,
    env: { PATH: process.env.PATH ?? '', HOME: cwd, DROVER_HOME: join(cwd, '.home') },
    extraVars: new Map(),
    vaultSecrets: [],
    ...overrides,
    settings: { ...defaultSettings, inventory: [join(cwd, 'hosts.ini')], ...overrides.settings },
  };
}

const noCloud = () => Promise.reject(new Error('There is no cloud in these tests'));

export const load = (options: ProgramOptions) =>
  frontEndOf(options).load({ cloud: { secret: noCloud, parameter: noCloud, parametersByPath: noCloud }, warn() {} });

/** A play for host `one`. `tasks` are YAML flow mappings without their braces. */
export const play = (tasks: string[], keywords = ''): string =>
  `- {hosts: one, gather_facts: false, ${keywords && `${keywords}, `}tasks: [${tasks.map((task) => `{${task}}`)}]}\n`;

export const show = (expression: string): string => `debug: {msg: "{{ ${expression} }}"}`;

export const run = (files: Files, overrides: Overrides = {}) => runProject(project(files, overrides));

export async function runProject(program: ProgramOptions) {
  const backend = await openBackend({ env: program.env });
  const events: RunEvent[] = [];
  try {
    await backend.run(newRunId(Date.now()), { program, title: 'test' }, { onEvent: (event) => events.push(event) });
  } finally {
    await backend.close();
  }
  const results = events.filter((event) => event.kind === 'result');
  // What each `debug` printed, and the status of each task that did not succeed.
  const printed = results.flatMap(({ status, verbose, result }) => {
    if (status !== 'ok' && status !== 'changed') return [status];
    const shown = result.get('results') ?? [result];
    if (!verbose || !Array.isArray(shown)) return [];
    return shown.map((item) => JSON.parse(dumpJson(item)).msg);
  });
  return { events, results, printed, exitCode: events.find((event) => event.kind === 'end')?.end.exitCode };
}
