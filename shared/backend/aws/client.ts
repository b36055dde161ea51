import { encodeTrigger } from '../../triggers/encoding.ts';
import type { Trigger } from '../../triggers/fire.ts';
import type { Firing } from '../../triggers/firings.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { sleep } from '../../utilities/waiting.ts';
import { stackKey } from '../stack/stack-key.ts';
import { accountOf } from './account.ts';
import { type Caller, createCaller, unless } from './call.ts';
import { clientConfig, type Environment } from './config.ts';
import { awsPorts } from './ports.ts';
import {
  type OrchestratorEvent,
  outputDescription,
  resourcesVersion,
  type StackResources,
  type TryReply,
} from './resources.ts';
import {
  CloudFormationClient,
  DescribeStacksCommand,
  GetCallerIdentityCommand,
  InvokeCommand,
  LambdaClient,
  STSClient,
} from './sdk.ts';
import { requiredSecret, stackSecrets } from './stack-secrets.ts';

// Longer than the orchestrator may run.
const invokeSeconds = 330;
/** Executors may take all of an account's concurrency for as long as Lambda lets them run. */
const throttledSeconds = 1000;
const awsRemedy = 'Check your AWS credentials and region, and that grantRun or grantRead names your role.';

async function findResources(name: string, env: Environment, { call }: Caller): Promise<StackResources> {
  const client = new CloudFormationClient(clientConfig(env));
  const describe = () => client.send(new DescribeStacksCommand({ StackName: name })).catch(unless('ValidationError'));
  const stack = (await call(`find the stack ${name}`, describe))?.Stacks?.[0];
  if (!stack) {
    throw new DroverError(`There is no stack ${name} in ${await client.config.region()}`, {
      remedy: 'Check the name, AWS_REGION and AWS_PROFILE.',
    });
  }
  const outputs = stack.Outputs?.filter(({ Description }) => Description === outputDescription) ?? [];
  if (outputs.length !== 1) {
    throw new DroverError(`The stack ${name} holds ${outputs.length} Drover constructs`, {
      remedy: 'Name a fully deployed stack that holds exactly one.',
    });
  }
  const resources: StackResources = JSON.parse(outputs[0]?.OutputValue ?? '{}');
  if (resources.version === resourcesVersion) return resources;
  throw new DroverError(`The stack ${name} runs a version of Drover that this one cannot use`, {
    remedy: 'Use the version that it was deployed with, or deploy it again.',
  });
}

/** The CLI's side of a deployed stack. */
export async function connectStack(name: string, env: Environment) {
  const caller = createCaller((message) => new DroverError(message, { remedy: awsRemedy }));
  const sts = new STSClient(clientConfig(env));
  const [resources, { Arn: identity = '' }] = await Promise.all([
    findResources(name, env, caller),
    caller.call('sign in to AWS', () => sts.send(new GetCallerIdentityCommand({}))),
  ]);
  const ports = awsPorts(resources, env, caller);
  const lambda = new LambdaClient(clientConfig(env, invokeSeconds));

  let isThrottled = false;

  async function invokeWhenFree(command: InvokeCommand) {
    for (const end = Date.now() + throttledSeconds * 1000; Date.now() < end; await sleep(2000)) {
      const reply = await lambda.send(command).catch(unless('TooManyRequestsException'));
      isThrottled = !reply;
      if (reply) return reply;
    }
    throw new Error(`all of the account's Lambda concurrency stayed in use for ${throttledSeconds} seconds`);
  }

  async function orchestrate<Reply>(event: OrchestratorEvent): Promise<Reply> {
    const input = { FunctionName: resources.orchestrator, Payload: JSON.stringify(event) };
    const { Payload, FunctionError } = await caller.call('start the run', () =>
      invokeWhenFree(new InvokeCommand(input)),
    );
    const reply = JSON.parse(Buffer.from(Payload ?? []).toString() || '{}');
    if (!FunctionError) return reply;
    throw new DroverError(`The stack could not start the run: ${reply.errorMessage}`, {
      remedy: `See the logs of the function ${resources.orchestrator}.`,
    });
  }

  return {
    ports,
    /** The caller's ARN. */
    identity,
    retentionDays: resources.retentionDays,
    hasPythonLayer: resources.hasPythonLayer ?? false,
    stackKey: stackKey(() => requiredSecret(stackSecrets(env, caller), resources.stackKey)),
    account: accountOf(resources.network, env, caller),
    /** What a call of `start` or `fire` waits for. */
    whyNotStarted: async () =>
      isThrottled
        ? "all of the account's Lambda concurrency is in use."
        : 'the orchestrator is loading the project and its inventory.',
    start: (id: string) => orchestrate<void>({ kind: 'start', run: id }),
    /** Gives an event to a trigger whose request is packed. The stack starts the run, if there is to be one. */
    async fire(trigger: Trigger, event: unknown): Promise<Firing> {
      const reply = await orchestrate<TryReply<Firing>>({ kind: 'try', trigger: encodeTrigger(trigger), event });
      if ('error' in reply) throw new DroverError(reply.error);
      return reply.firing;
    },

    async close() {
      ports.close();
      lambda.destroy();
    },
  };
}
