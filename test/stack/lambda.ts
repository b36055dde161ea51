import { setTimeout as delay } from 'node:timers/promises';
import { invokedFunction } from './calls.ts';
import type { Principal, Route } from './gateway.ts';
import { inputOf, jsonError, jsonReply } from './http.ts';
import type { Image } from './image.ts';
import { type Outcome, Sandbox } from './sandbox.ts';
import { type Deployment, region } from './template.ts';

interface FunctionProperties {
  readonly Handler: string;
  readonly Timeout?: number;
  readonly MemorySize?: number;
  readonly RecursiveLoop?: string;
  readonly Environment?: { readonly Variables: Record<string, string> };
}

interface LambdaOptions {
  readonly endpoint: string;
  readonly folder: string;
  readonly code: string;
  readonly image: Image;
  readonly maxTimeoutSeconds: number;
  /** The most invocations at once, of all functions together. */
  readonly accountConcurrency: number;
  log(name: string, line: string): void;
  /** For what would otherwise show only as a run that hangs. */
  warn(message: string): void;
}

interface Instance {
  readonly sandbox: Sandbox;
  readonly principal: Principal & { hops: number };
}

const throttled = 'TooManyRequestsException';
const maxHops = 16;
const maxEnvironmentBytes = 4096;
const maxPayloadBytes = { RequestResponse: 6 * 2 ** 20, Event: 2 ** 20 };

/** The functions of a template, each with its warm processes. */
export class Lambda {
  private readonly functions: Map<string, FunctionProperties>;
  /** By access key. */
  private readonly instances = new Map<string, Instance>();
  private stopped = false;

  constructor(
    deployment: Deployment,
    private readonly options: LambdaOptions,
  ) {
    this.functions = new Map(deployment.resources<FunctionProperties>('AWS::Lambda::Function'));
    for (const [name, { Environment }] of this.functions) {
      if (Buffer.byteLength(JSON.stringify(Environment?.Variables ?? {})) > maxEnvironmentBytes)
        throw new Error(`The environment of ${name} is over 4 KB`);
    }
  }

  /** The function that runs the file `entry` of `functions/`. */
  nameOf(entry: string): string {
    return [...this.functions].find(([, { Handler }]) => Handler === `${entry}.handler`)?.[0] ?? entry;
  }

  identify(accessKey: string): Principal {
    return this.instances.get(accessKey)?.principal ?? { name: 'cli', hops: 0 };
  }

  warmUp(name: string): Instance {
    const { Handler, MemorySize = 128, Environment } = this.properties(name);
    const accessKey = `LOCAL${this.instances.size}`;
    const sandbox = new Sandbox({
      ...this.options,
      memoryMegabytes: MemorySize,
      env: {
        ...Environment?.Variables,
        _HANDLER: Handler,
        AWS_LAMBDA_FUNCTION_NAME: name,
        AWS_LAMBDA_FUNCTION_MEMORY_SIZE: String(MemorySize),
        AWS_REGION: region,
        AWS_ENDPOINT_URL: this.options.endpoint,
        AWS_ACCESS_KEY_ID: accessKey,
        AWS_SECRET_ACCESS_KEY: 'local-function-secret',
        AWS_SESSION_TOKEN: 'local-function-token',
        AWS_EC2_METADATA_DISABLED: 'true',
      },
      log: (line) => this.options.log(name, line),
    });
    function kill(): boolean {
      if (!sandbox.busy) return false;
      sandbox.kill();
      return true;
    }
    const instance = {
      sandbox,
      principal: { name, hops: 0, kill: name === this.nameOf('executor') ? kill : undefined },
    };
    this.instances.set(accessKey, instance);
    return instance;
  }

  /** `hops` counts the invocations that led to this one. */
  async invoke(name: string, event: unknown, hops = 0): Promise<Outcome> {
    const outcome = await this.run(name, event, hops);
    if (outcome.error && !['Killed', throttled].includes(outcome.error.errorType) && !this.stopped)
      this.options.warn(`${name}: ${outcome.error.errorType}: ${outcome.error.errorMessage}`);
    return outcome;
  }

  readonly route: Route = async (request, caller) => {
    if (request.url.includes('/account-settings'))
      return jsonReply({ AccountLimit: { UnreservedConcurrentExecutions: this.options.accountConcurrency } });
    const name = invokedFunction(request);
    const type = request.headers['x-amz-invocation-type'] === 'Event' ? 'Event' : 'RequestResponse';
    if (!this.functions.has(name)) return jsonError('ResourceNotFoundException', `Function not found: ${name}`, 404);
    if (request.body.length > maxPayloadBytes[type]) return jsonError('RequestTooLargeException', 'Too large', 413);
    const running = this.invoke(name, inputOf(request), caller.hops);
    if (type === 'Event') return { status: 202, headers: {}, body: '' };
    const { result, error } = await running;
    if (error?.errorType === throttled) return jsonError(throttled, error.errorMessage, 429);
    return error ? jsonReply(error, 200, { 'x-amz-function-error': 'Unhandled' }) : jsonReply(result);
  };

  async untilIdle(seconds: number): Promise<void> {
    for (const end = Date.now() + seconds * 1000; this.busyCount > 0 && Date.now() < end; ) await delay(20);
  }

  private get busyCount(): number {
    return [...this.instances.values()].filter(({ sandbox }) => sandbox.alive && sandbox.busy).length;
  }

  async stop(): Promise<void> {
    this.stopped = true;
    const sandboxes = [...this.instances.values()].map(({ sandbox }) => sandbox);
    for (const sandbox of sandboxes) sandbox.kill();
    await Promise.all(sandboxes.map(({ ended }) => ended));
  }

  private properties(name: string): FunctionProperties {
    const properties = this.functions.get(name);
    if (!properties) throw new Error(`The template has no function ${name}`);
    return properties;
  }

  private async run(name: string, event: unknown, hops: number): Promise<Outcome> {
    const { Timeout = 3, RecursiveLoop } = this.properties(name);
    const failure = (errorType: string, errorMessage: string) => ({ error: { errorType, errorMessage } });
    if (this.stopped) return failure('Killed', 'The local stack has stopped');
    if (hops >= maxHops && RecursiveLoop !== 'Allow')
      return failure('RecursiveInvocationException', `Dropped after ${hops} invocations in a chain`);
    if (this.busyCount >= this.options.accountConcurrency) return failure(throttled, 'Rate Exceeded.');
    const isIdle = ({ sandbox, principal }: Instance) => principal.name === name && sandbox.alive && !sandbox.busy;
    const { sandbox, principal } = [...this.instances.values()].find(isIdle) ?? this.warmUp(name);
    principal.hops = hops + 1;
    const outcome = await sandbox.invoke(event, Math.min(Timeout, this.options.maxTimeoutSeconds));
    const tooLarge = JSON.stringify(outcome.result ?? null).length > maxPayloadBytes.RequestResponse;
    return tooLarge ? failure('Function.ResponseSizeTooLarge', 'The response is over 6 MB') : outcome;
  }
}
