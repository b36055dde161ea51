import { basename } from 'node:path';
import { cached, memoized } from '../../utilities/cache.ts';
import { DroverError, formatPosition } from '../../utilities/diagnostic.ts';
import { cutOff, timeIsUp } from '../../utilities/watchdog.ts';
import { isDict, isList, type Value } from '../../values/value.ts';
import type { FileView } from '../api.ts';
import { Jump } from '../evaluate/routines.ts';
import type { Call, Compilation, Scope } from '../evaluate/scope.ts';
import { compileLimits } from '../limits.ts';
import { Refusal } from '../refusal.ts';
import { plainName, toText } from '../values/text.ts';
import type { RubySession } from './api.ts';
import type { Instance } from './instance.ts';
import { libraryFolders } from './locate.ts';
import { type Machine, sharedMachine, type Tenant } from './machine.ts';
import { projectFiles, withLibraries } from './project-files.ts';
import { type Asker, carryBlock, requests, rubyText, variablesOf } from './requests.ts';
import { Carried, type Collection, Wire } from './wire.ts';

function collectionsIn(value: Value, found: Set<Value>): Set<Value> {
  if (!(isList(value) || isDict(value)) || found.has(value)) return found;
  found.add(value);
  for (const item of value.values()) collectionsIn(item, found);
  return found;
}

/** The variables that a template's code names. Undefined if it may read any. */
function namedVariables(program: string): string[] | undefined {
  const code = program.replace(/_erbout\.<< "(?:[^"\\]|\\.)*"\.freeze/gs, '');
  if (/instance_variable|binding|eval|render|ERB/.test(code)) return undefined;
  return [...new Set(Array.from(code.matchAll(/@([a-zA-Z_]\w*)/g), ([, name = '']) => name))];
}

/** One compilation's conversation with Ruby. Jobs go there, and requests come back while a job runs. */
class Session implements RubySession, Tenant, Asker {
  readonly files: FileView;
  readonly wire: Wire;
  private readonly instance: Instance;
  /** The jobs that are running, the innermost last. */
  private readonly jobs: { readonly call: Call; outcome?: Value[] }[] = [];
  /** Errors that have crossed over, by number, so that each side gets its own back. */
  private readonly faults: (DroverError | undefined)[] = [];
  private readonly sentFiles = new Set<string>();
  private readonly scopes = new Map<Scope, Value>();
  private shared: Set<Value> | undefined;
  private isStarted = false;
  /** What stopped Ruby in the middle of a job. */
  private stop: { readonly cause: unknown } | undefined;

  constructor(
    private readonly machine: Machine,
    readonly compilation: Compilation,
  ) {
    const { environment, request } = compilation;
    this.files = request.host
      ? withLibraries(request.host, libraryFolders(environment), environment.onLoad)
      : projectFiles(environment.folders, environment.onLoad);
    this.wire = new Wire({
      textOf: (number) => toText(this.run(this.call, 'text', BigInt(number))),
      checkChange: (collection) => this.checkChange(collection),
    });
    this.instance = machine.lease(this);
  }

  private lastCall!: Call;

  get call(): Call {
    return this.jobs.at(-1)?.call ?? this.lastCall;
  }

  carry(scope: Scope): Value {
    return cached(this.scopes, scope, () => new Carried(scope, 'Drover::Scope'));
  }

  callFunction(file: string, args: Value[], call: Call): Value {
    const text = this.sentFiles.has(file) ? null : this.compilation.environment.read(file, rubyText);
    this.sentFiles.add(file);
    const block = call.lambda ? carryBlock(call.lambda) : null;
    return this.run(call, 'function', plainName(call.name), file, text, this.carry(call.scope), [...args], block);
  }

  callBlock(number: number, args: Value[]): Value {
    return this.run(this.call, 'block', BigInt(number), args);
  }

  render(text: string, file: string | undefined, call: Call): string {
    const { scope } = call;
    const { program, names } = this.compilation.environment.remember(`erb ${text}`, () => {
      const translated = toText(this.run(call, 'translate', text));
      return { program: translated, names: namedVariables(translated) };
    });
    const rendered = this.run(call, 'render', this.carry(scope), program, file ?? null, variablesOf(scope, names));
    const [output = null, changed] = rendered as [Value, [string, string][]];
    for (const [name, value] of changed) scope.replace(name, value);
    return toText(output);
  }

  /** Puppet freezes facts. Other nodes' exports are shared between compilations here. */
  private checkChange(collection: Collection): void {
    const { request, top } = this.compilation;
    const exported = request.exported.flatMap(({ parameters }) => [...parameters.values()]);
    this.shared ??= collectionsIn([request.facts, top.find('facts') ?? null, exported], new Set());
    if (!this.shared.has(collection)) return;
    throw new Refusal('Ruby code changed a fact or a collected resource in place', {
      remedy: 'Have it change a copy.',
    });
  }

  private run(call: Call, ...message: Value[]): Value {
    if (this.stop) throw this.stop.cause;
    this.lastCall = call;
    if (!this.isStarted) {
      this.isStarted = true;
      this.run(call, 'start', libraryFolders(this.compilation.environment));
    }
    const job: (typeof this.jobs)[number] = { call };
    const serve = () => {
      this.instance.send(this.wire.write(message));
      this.instance.evaluate('Drover.serve');
    };
    this.jobs.push(job);
    try {
      if (this.jobs.length > 1) serve();
      else this.inTime(serve);
    } catch (thrown) {
      this.stop ??= { cause: this.explain(thrown) };
      this.machine.discard();
      throw this.stop.cause;
    } finally {
      this.jobs.pop();
    }
    const [outcome, ...details] = job.outcome ?? [];
    if (outcome !== 'done') throw this.fault(details);
    return details[0] ?? null;
  }

  private inTime(work: () => void): void {
    const overran = this.compilation.environment.remember('ruby overruns', () => new Set<string>());
    const place = formatPosition(this.call.at);
    const seconds = overran.has(place) ? compileLimits.rubySecondsAgain : compileLimits.rubySeconds;
    if (cutOff(seconds * 1000, work) !== timeIsUp) return;
    overran.add(place);
    throw this.stopped(`was stopped after ${seconds} s`, 'Look for a loop that never ends.');
  }

  private explain(thrown: unknown): unknown {
    const isTrap = thrown instanceof RangeError || thrown instanceof WebAssembly.RuntimeError;
    if (!isTrap && (thrown as object).constructor.name !== 'WASIProcExit') return thrown;
    const remedy = 'Look for code that calls itself without end, or for data that is nested very deeply.';
    return this.stopped(`broke down (${(thrown as Error).message})`, remedy);
  }

  private stopped(how: string, remedy: string): DroverError {
    const own = this.instance
      .lastFrames()
      .find(({ file }) => !/^(drover\/|\/usr\/local\/lib\/ruby\/|<|eval$|-e$)/.test(file));
    const { name, at } = this.call;
    return new DroverError(`The Ruby code of '${name}' ${how}${this.place(own?.file, own?.line)}`, { at, remedy });
  }

  private place(file: Value | undefined, line: Value | undefined): string {
    if (typeof file !== 'string') return '';
    return ` (${basename(file) === file ? file : this.compilation.environment.shown(file)}:${line})`;
  }

  private fault([number, message = null, file, line]: Value[]): DroverError {
    this.faults[Number(number)] ??= new DroverError(`${toText(message)}${this.place(file, line)}`);
    return this.faults[Number(number)] as DroverError;
  }

  receive(bytes: Buffer): void {
    const message = this.wire.read(bytes);
    const [name, ...args] = message;
    const job = this.jobs.at(-1);
    if (job && (name === 'done' || name === 'failed')) job.outcome = message;
    else this.instance.send(this.wire.write(this.answer(toText(name ?? null), args)));
  }

  private refuse(what: string, file: Value | undefined, line: Value | undefined): never {
    throw new Refusal(`Ruby code uses ${what}${this.place(file, line)}, which is not supported`, {
      remedy: 'docs/puppet-ruby.md says what Ruby code can use.',
    });
  }

  private runProgram([command = null, input = null, file, line]: Value[]): Value {
    const host = this.compilation.request.host ?? this.refuse('a program outside a deferred call', file, line);
    const { rc, stdout, stderr } = host.run(toText(command), toText(input));
    return [stdout, stderr, BigInt(rc)];
  }

  private answer(name: string, args: Value[]): Value[] {
    const [first = null, file, line] = args;
    if (name === 'refuse') this.refuse(toText(first), file, line);
    if (name === 'run') return ['answer', this.runProgram(args)];
    if (name === 'number') return ['answer', BigInt(this.faults.push(undefined) - 1)];
    if (name === 'loaded') return ['answer', this.machine.preload(toText(first)) ?? null];
    try {
      return ['answer', requests[name]?.(args, this) ?? null];
    } catch (error) {
      if (this.stop || error instanceof Refusal || !(error instanceof DroverError)) throw error;
      if (!this.faults.includes(error)) this.faults.push(error);
      return [error instanceof Jump ? error.keyword : 'fault', error.message, BigInt(this.faults.indexOf(error))];
    }
  }
}

export async function loadSessions(): Promise<(compilation: Compilation) => RubySession> {
  const machine = await sharedMachine();
  return memoized((compilation: Compilation) => new Session(machine, compilation));
}
