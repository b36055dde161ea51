import { setMaxListeners } from 'node:events';
import { dividerOf } from '../../shared/host/frames.ts';
import { nativeModules } from '../../shared/modules/native.ts';
import { hostsOver } from '../../shared/transport/journal/hosts.ts';
import { ConnectionLost } from '../../shared/transport/journal/link.ts';
import { Script } from '../../shared/transport/script.ts';
import { toDict } from '../../shared/values/plain.ts';
import { MemoryHost, replyOf } from '../support/memory-host.ts';
import { runEdit } from './edits.ts';

// A simulated host is a list of lines. Its "shell" understands JSON: append a line, which may take time, or count a line.

const scriptOf = (fields) => Script.verbatim(JSON.stringify(fields));

async function append(args, { target }) {
  const [line, seconds, gauge] = [args.get('line'), Number(args.get('seconds') ?? 0), args.get('gauge')];
  const after = args.has('after') ? Number(args.get('after')) : undefined;
  const { stdout } = await target.change(scriptOf({ line, seconds, gauge, after }));
  return toDict({ changed: true, stdout: stdout.toString() });
}

async function count(args, { target }) {
  const { stdout } = await target.read(scriptOf({ line: args.get('line') }));
  return toDict({ changed: false, count: BigInt(stdout.toString()) });
}

/** Like lineinfile: it reads first, so a replay that ignored the journal would lose `changed`. */
async function ensure(args, context) {
  return (await count(args, context)).get('count') === 0n ? append(args, context) : toDict({ changed: false });
}

/** Appends its line with the next free number. */
async function tick(args, context) {
  for (let number = 1n; ; number += 1n) {
    const result = await ensure(new Map(args).set('line', `${args.get('line')} ${number}`), context);
    if (result.get('changed')) return result.set('count', number);
  }
}

/** Says whether the command that ran was given the token that this executor has. */
async function stamp(args, { target }) {
  const [line, seconds, token] = [args.get('line'), Number(args.get('seconds')), args.get('token')];
  const { stdout, stderr } = await target.change(scriptOf({ line, seconds, token }));
  return toDict({ changed: true, stdout: stdout.toString(), isSameToken: stderr.toString() === token });
}

for (const [name, run] of Object.entries({ append, count, ensure, tick, stamp }))
  nativeModules.set(`ansible.builtin.${name}`, async () => ({
    run,
    traits: { readsAhead: [count, ensure].includes(run) },
  }));

/** Follows the lines that `framed` puts around several reads. */
function runFramed(script, read) {
  const marks = [''];
  let printed = '';
  for (const line of script.split('\n')) {
    if (line.startsWith('_mark=')) marks[0] = line.slice('_mark='.length);
    else if (line === '{ (:') marks.unshift(marks[0]);
    else if (line === ')') marks.shift();
    else if (line.endsWith('ended')) printed += `${dividerOf(marks[0])}  0`;
    else if (line.startsWith('{"')) printed += read(JSON.parse(line));
  }
  return replyOf(printed);
}

/** Calls go through the process, and so meet its delays and faults. */
const networkOf =
  (process) =>
  ({ signal }, effect) =>
    new Promise((resolve, reject) => {
      const abort = () => reject(signal.reason);
      if (signal.aborted) return abort();
      signal.addEventListener('abort', abort, { once: true });
      process
        .call(effect, () => new ConnectionLost())
        .then(resolve, reject)
        .finally(() => signal.removeEventListener('abort', abort));
    });

export class Fleet {
  readonly hosts = new Map();
  readonly localLines = [];
  /** Every change, with its task's turn and its times. */
  readonly changes = [];
  /** The most commands of each gauge that ever ran at once. */
  readonly peaks = new Map();
  reads = 0;
  private readonly gauges = new Map();

  constructor(private readonly scheduler) {}

  host(name) {
    return this.hosts.get(name) ?? this.hosts.set(name, this.newHost([])).get(name);
  }

  transportFor(process) {
    // As on Lambda, no two executors share a disk.
    const executor = this.newHost(this.localLines);
    const linkTo = ({ kind, host }) => (kind === 'local' ? executor : this.host(host)).link(networkOf(process));
    const closing = new AbortController();
    setMaxListeners(0, closing.signal);
    return { ...hostsOver(linkTo, process.clock, closing.signal), close: async () => closing.abort() };
  }

  private newHost(lines) {
    const host = new MemoryHost(
      (script, claim) => {
        const edited = runEdit(script, lines, this.scheduler);
        if (edited) return edited;
        if (claim) return this.runCommand(lines, claim.occurrence, JSON.parse(script));
        this.reads += 1;
        return runFramed(script, (read) => lines.filter((line) => line === read.line).length);
      },
      () => this.scheduler.now,
    );
    return Object.assign(host, { lines });
  }

  private runCommand(lines, occurrence, { line, seconds, gauge, token, after }) {
    const { scheduler, gauges, peaks } = this;
    const change = { turn: Number.parseInt(occurrence, 10), start: scheduler.now, end: scheduler.now };
    if (after) scheduler.after(after * 1000, () => lines.push(line));
    else lines.push(line);
    this.changes.push(change);
    gauges.set(gauge, (gauges.get(gauge) ?? 0) + 1);
    peaks.set(gauge, Math.max(peaks.get(gauge) ?? 0, gauges.get(gauge)));
    return new Promise((resolve) => {
      scheduler.after(seconds * 1000 + scheduler.between(1, 20), () => {
        change.end = scheduler.now;
        gauges.set(gauge, gauges.get(gauge) - 1);
        resolve(replyOf(`${line} added`, token));
      });
    });
  }
}
