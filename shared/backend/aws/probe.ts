// Both ends of the call by which the sweeper learns whether executors can work.
import type { Trouble } from '../../run/api.ts';
import { describeError } from '../../utilities/diagnostic.ts';
import { denialOf, isAnswer } from './call.ts';
import { clientConfig, type Environment } from './config.ts';
import type { StorageResources } from './resources.ts';
import {
  DynamoDBClient,
  GetItemCommand,
  GetObjectCommand,
  GetSecretValueCommand,
  InvokeCommand,
  LambdaClient,
  S3Client,
  SecretsManagerClient,
  SendMessageBatchCommand,
  SQSClient,
} from './sdk.ts';

export const probeEvent = { kind: 'probe' } as const;

const answerSeconds = 5;
/** With a cold start, and within the sweeper's own time. */
const invokeSeconds = 20;

const likelyCause =
  'Their subnets probably have no route there: Lambda gets none in a public subnet, and a private one needs a NAT ' +
  'gateway or VPC endpoints. "drover doctor --stack" checks the routes.';

/** In an executor: one call to each service that a run needs. Any answer but a denial will do. */
export async function answerProbe(resources: StorageResources, env: Environment): Promise<{ trouble?: Trouble }> {
  const config = { ...clientConfig(env), maxAttempts: 1 };
  const options = { abortSignal: AbortSignal.timeout(answerSeconds * 1000) };
  const item = { TableName: resources.runsTable, Key: { pk: { S: 'probe' }, sk: { S: 'probe' } } };
  const calls = {
    DynamoDB: new DynamoDBClient(config).send(new GetItemCommand(item), options),
    S3: new S3Client(config).send(new GetObjectCommand({ Bucket: resources.bucket, Key: 'runs/probe' }), options),
    SQS: new SQSClient(config).send(
      new SendMessageBatchCommand({ QueueUrl: resources.sliceQueue, Entries: [] }),
      options,
    ),
    'Secrets Manager': new SecretsManagerClient(config).send(
      new GetSecretValueCommand({ SecretId: resources.stackKey }),
      options,
    ),
  };
  const outcomes = await Promise.allSettled(Object.values(calls));
  const silent: string[] = [];
  for (const [index, service] of Object.keys(calls).entries()) {
    const outcome = outcomes[index];
    if (outcome?.status !== 'rejected') continue;
    const denial = denialOf(outcome.reason);
    if (denial) return { trouble: { kind: 'denied', cause: `an executor could not use ${service}: ${denial}` } };
    if (!isAnswer(outcome.reason)) silent.push(service);
  }
  if (silent.length === 0) return {};
  const cause = `executors get no answer from ${new Intl.ListFormat('en').format(silent)}. ${likelyCause}`;
  return { trouble: { kind: 'broken', cause } };
}

export function executorProbe(FunctionName: string, env: Environment): () => Promise<Trouble | undefined> {
  const client = new LambdaClient({ ...clientConfig(env, invokeSeconds), maxAttempts: 1 });
  return async () => {
    try {
      const command = new InvokeCommand({ FunctionName, Payload: JSON.stringify(probeEvent) });
      const { Payload, FunctionError } = await client.send(command);
      const reply = JSON.parse(Buffer.from(Payload ?? []).toString() || '{}');
      if (!FunctionError) return reply.trouble;
      return {
        kind: 'broken',
        cause: `executors fail as they start (${reply.errorType}). See the logs of ${FunctionName}.`,
      };
    } catch (error) {
      const name = error instanceof Error ? error.name : '';
      if (name === 'TooManyRequestsException')
        return { kind: 'delayed', cause: "all of the account's Lambda concurrency is in use." };
      // Lambda answers 502 when it cannot attach a function to its subnets or decrypt its settings.
      const kind = /^(Invalid(Subnet|SecurityGroup)ID|EC2AccessDenied|KMS)/.test(name) ? 'broken' : 'delayed';
      return { kind, cause: `Lambda cannot start an executor: ${describeError(error)} (${name})` };
    }
  };
}
