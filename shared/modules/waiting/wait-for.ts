import { createHash } from 'node:crypto';
import { isIP } from 'node:net';
import { has } from '../../host/commands.ts';
import { ModuleFailure, NotNative } from '../../host/failure.ts';
import { inspect } from '../../host/files/inspect.ts';
import { operand } from '../../host/files/names.ts';
import { describePath } from '../../host/files/path-state.ts';
import { textIn } from '../../host/files/text-file.ts';
import { ask, requireNative } from '../../host/reading.ts';
import type { Target } from '../../transport/api.ts';
import { sh } from '../../transport/script.ts';
import { decodeText } from '../../utilities/bytes.ts';
import type { PlainObject } from '../../values/plain.ts';
import { compilePattern, type Pattern } from '../../values/regex.ts';
import type { ModuleContext } from '../api.ts';
import type { ArgumentsOf } from '../arguments.ts';
import { defineAction } from '../define.ts';
import { attempt } from '../files/support/edit.ts';
import { countConnections, tcpStates } from './connections.ts';
import { poll, secondsSince } from './waiting.ts';

const options = {
  host: { default: '127.0.0.1' },
  port: { type: 'int' },
  path: { type: 'path' },
  state: { default: 'started', choices: ['absent', 'drained', 'present', 'started', 'stopped'] },
  search_regex: {},
  timeout: { type: 'int', default: 300 },
  connect_timeout: { type: 'int', default: 5 },
  delay: { type: 'int', default: 0 },
  sleep: { type: 'int', default: 1 },
  active_connection_states: { type: 'list', elements: 'str', default: tcpStates },
  exclude_hosts: { type: 'list', elements: 'str' },
  msg: {},
} as const;

type WaitArguments = ArgumentsOf<typeof options>;

interface Condition {
  /** Ends the message about a timeout. */
  readonly subject: string;
  /** Gives further result fields once the condition holds. */
  check(secondsLeft: number): Promise<PlainObject | undefined>;
}

const awaitsEnd = ({ state }: WaitArguments) => state === 'absent' || state === 'stopped';

function checkArguments({ port, path, state, exclude_hosts, active_connection_states }: WaitArguments): void {
  if (port && path)
    throw new ModuleFailure('port and path parameter can not both be passed to wait_for', { elapsed: 0 });
  if (path && (state === 'stopped' || state === 'drained')) {
    throw new ModuleFailure(`state=${state} should only be used for checking a port in the wait_for module`, {
      elapsed: 0,
    });
  }
  if (exclude_hosts && state !== 'drained') {
    throw new ModuleFailure('exclude_hosts should only be with state=drained', { elapsed: 0 });
  }
  const unknown = active_connection_states.find((name) => !tcpStates.includes(name));
  if (unknown) throw new ModuleFailure(`unknown active_connection_state (${unknown}) defined`, { elapsed: 0 });
}

/** The content of a file that still starts with `known`. Only the rest travels. */
async function grownFrom(known: Buffer, path: string, target: Target): Promise<Buffer | undefined> {
  const [file, digest] = [operand(path), `${createHash('sha1').update(known).digest('hex')}  -`];
  const { rc, stdout } = await target.read(
    sh`[ -f ${file} ] && [ "$(head -c ${known.length} ${file} | sha1sum)" = ${digest} ] && tail -c ${`+${known.length + 1}`} ${file}`,
  );
  return rc === 0 ? Buffer.concat([known, stdout]) : undefined;
}

const mostBytesSentAgain = 64 * 1024;

function pathCondition(args: WaitArguments, path: string, pattern: Pattern | undefined, target: Target): Condition {
  const sought = pattern ? `search string ${args.search_regex} in ${path}` : `file ${path}`;
  let seen: Buffer | undefined;
  return {
    subject: awaitsEnd(args) ? `${path} to be absent.` : sought,
    async check() {
      seen = seen && seen.length > mostBytesSentAgain ? await grownFrom(seen, path, target) : undefined;
      if (seen && !pattern?.search(decodeText(seen))) return undefined;
      const file = (await inspect(target, { paths: [{ path, content: !!pattern && !awaitsEnd(args) }] })).at(path);
      seen = file.content;
      if (awaitsEnd(args)) return file.target ? undefined : {};
      if (!file.target) return undefined;
      if (!pattern) return describePath(file);
      const match = file.content && pattern.search(textIn(file));
      return match ? { match_groups: match.groups, match_groupdict: match.named, ...describePath(file) } : undefined;
    },
  };
}

/** Of the common programs, bash alone can open a connection everywhere. */
function portCondition(args: WaitArguments, port: number, pattern: Pattern | undefined, target: Target): Condition {
  const address = `${args.host}:${port}`;
  const reads = pattern !== undefined && !awaitsEnd(args);
  const source = `exec 3<>"/dev/tcp/$0/$1" && echo${reads ? ' && exec cat <&3' : ''}`;
  // A greeting has no end that can be seen, so each try listens for longer.
  let listening = 1;
  return {
    subject: awaitsEnd(args)
      ? `${address} to stop.`
      : reads
        ? `search string ${args.search_regex} in ${address}`
        : address,
    async check(secondsLeft) {
      const seconds = Math.max(Math.min(reads ? listening : args.connect_timeout, secondsLeft), 1);
      const { tools, talk } = await ask(target, {
        tools: sh`${has('bash')} && ${has('timeout')}`,
        talk: sh`timeout ${seconds} bash -c ${source} ${args.host} ${port}`,
      });
      requireNative(tools, 'wait_for', 'bash and timeout to wait for a port');
      const isOpen = talk.stdout !== '';
      if (isOpen || !talk.stderr) listening *= 2;
      const holds = awaitsEnd(args) ? !isOpen : isOpen && (!pattern || pattern.search(talk.stdout.slice(1)));
      return holds ? {} : undefined;
    },
  };
}

function drainCondition(args: WaitArguments, port: number, target: Target): Condition {
  const { host, exclude_hosts: excluded = [], active_connection_states: states } = args;
  if (![host, ...excluded].every(isIP)) throw new NotNative('The native wait_for module drains only by IP address.');
  return {
    subject: `${host}:${port} to drain`,
    async check() {
      const { order, table } = await ask(target, {
        order: sh`[ -r /proc/net/tcp ] && [ $(printf '\\001\\000' | od -An -td2) = 1 ]`,
        table: sh`cat /proc/net/tcp /proc/net/tcp6`,
      });
      requireNative(order, 'wait_for', 'little-endian Linux to drain a port');
      return countConnections(table.stdout, { addresses: [host], port, states, excluded }) === 0 ? {} : undefined;
    },
  };
}

function conditionOf(args: WaitArguments, { target }: ModuleContext): Condition | undefined {
  const { path, port, search_regex: source } = args;
  const pattern = source
    ? attempt(() => compilePattern(source, { multiline: true }), 'Invalid regular expression: ')
    : undefined;
  if (path) return pathCondition(args, path, pattern, target);
  if (args.state === 'drained') {
    if (!port) throw new ModuleFailure('state=drained needs a port.', { elapsed: 0 });
    return drainCondition(args, port, target);
  }
  return port ? portCondition(args, port, pattern, target) : undefined;
}

export const waitFor = defineAction({
  name: 'wait_for',
  options,
  async run(args, context) {
    checkArguments(args);
    const condition = conditionOf(args, context);
    const start = context.now();
    const idle = args.delay + (condition ? 0 : args.timeout);
    if (idle > 0) await context.sleep(idle);
    const pace = { deadline: start + args.timeout * 1000, pause: args.sleep };
    const found = condition ? await poll(condition.check, pace, context) : {};
    const elapsed = secondsSince(start, context);
    if (!found) throw new ModuleFailure(args.msg || `Timeout when waiting for ${condition?.subject}`, { elapsed });
    const { state, port = null, search_regex = null, path = null } = args;
    return { state, port, search_regex, match_groups: [], match_groupdict: {}, path, elapsed, ...found };
  },
});
