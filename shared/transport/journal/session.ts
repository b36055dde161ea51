import { finished } from 'node:stream/promises';
import { Semaphore } from '../../utilities/concurrency.ts';
import { DroverError, describeError } from '../../utilities/diagnostic.ts';
import type {
  BecomeSettings,
  ConnectionSettings,
  Reply,
  RequestOptions,
  Target,
  TargetOptions,
  TaskAccess,
  TaskSession,
} from '../api.ts';
import { quote, type Script } from '../script.ts';
import type { HostLink, LinkClock } from './link.ts';
import { type Route, TaskJournal } from './task-journal.ts';

export type LinkFactory = (connection: ConnectionSettings, become: BecomeSettings | undefined) => HostLink;

/** Holds no secret, and stays the same when a password or key changes. */
const journalId = ({ connection: { kind, host, port, user, sshArguments }, become }: TargetOptions): string =>
  JSON.stringify([kind, host, port, user, sshArguments, become?.user]);

function exportLines(environment: ReadonlyMap<string, string>): string {
  let lines = '';
  for (const [name, value] of environment) {
    if (!/^[A-Za-z_]\w*$/.test(name)) {
      throw new DroverError(`"${name}" cannot be the name of an environment variable.`, {
        remedy: 'Use letters, digits and underscores, and do not start with a digit.',
      });
    }
    lines += `export ${name}=${quote(value)}\n`;
  }
  return lines;
}

/** Ends the sink, whatever happens, so that a failed try leaves no file open. */
async function fill(sink: NodeJS.WritableStream, write: () => Promise<Reply>): Promise<Reply> {
  const flushed = finished(sink, { readable: false }).catch((error: unknown) => {
    throw error instanceof DroverError ? error : new DroverError(`Cannot save the download: ${describeError(error)}`);
  });
  const written = write().finally(() => sink.end());
  const [saving, reading] = await Promise.allSettled([flushed, written]);
  if (saving.status === 'rejected') throw saving.reason;
  if (reading.status === 'rejected') throw reading.reason;
  return reading.value;
}

/** The replay logic over any kind of link: real shells, or hosts in memory. */
export function createSession(access: TaskAccess, linkTo: LinkFactory, clock: LinkClock): TaskSession {
  const journals = new Map<string, { journal: TaskJournal; gate: Semaphore }>();

  function target(options: TargetOptions): Target {
    const { connection, become, environment, deadline } = options;

    /** Requests are numbered, so those to one journal go one at a time. */
    async function inTurn<T>(work: (journal: TaskJournal, route: Route) => Promise<T>): Promise<T> {
      access.signal.throwIfAborted();
      const id = journalId(options);
      const entry = journals.get(id) ?? { journal: new TaskJournal(id, access, clock), gate: new Semaphore(1) };
      journals.set(id, entry);
      const call = { epoch: access.epoch, signal: access.signal, deadline };
      return entry.gate.run(() => work(entry.journal, { connection, become, link: linkTo(connection, become), call }));
    }

    function request(script: Script, requestOptions?: RequestOptions) {
      if (script.text.includes('\0')) throw new DroverError('A command or path cannot hold a NUL character.');
      return { ...requestOptions, script: exportLines(environment) + script.text };
    }

    return {
      isLocal: connection.kind === 'local',
      read: (script, more) => inTurn((journal, route) => journal.read(route, request(script, more))),
      change: (script, more) => inTurn((journal, route) => journal.change(route, request(script, more))),
      download: (script, openSink) =>
        inTurn(async (journal, route) => {
          const { rc, stderr } = await journal.download(route, (place) => {
            const sink = openSink();
            return fill(sink, async () => route.link.read(place, request(script), route.call, sink));
          });
          return { rc, stderr };
        }),
      ping: () => inTurn((journal, route) => journal.ping(route)),
      reconnect: async () => linkTo(connection, become).disconnect(),
      reboot: (script, { timeoutSeconds }) =>
        inTurn((journal, route) => journal.reboot(route, request(script), timeoutSeconds)),
    };
  }

  return { target };
}
