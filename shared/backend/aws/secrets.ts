import { setImmediate } from 'node:timers/promises';
import type { CloudSecrets } from '../../template/api.ts';
import { cached } from '../../utilities/cache.ts';
import { Semaphore } from '../../utilities/concurrency.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { createCaller, unless } from './call.ts';
import { clientConfig, type Environment } from './config.ts';
import {
  GetParameterCommand,
  GetParametersByPathCommand,
  GetSecretValueCommand,
  SecretsManagerClient,
  SSMClient,
} from './sdk.ts';

type Options = Readonly<Record<string, string>>;

export async function readSecret(
  client: SecretsManagerClient,
  input: GetSecretValueCommand['input'],
): Promise<string | undefined> {
  const reply = await client.send(new GetSecretValueCommand(input)).catch(unless('ResourceNotFoundException'));
  return reply && (reply.SecretString ?? Buffer.from(reply.SecretBinary ?? []).toString());
}

/** One client for each region and profile that a lookup names. */
function clientsOf<Client>(env: Environment, make: (config: ReturnType<typeof clientConfig>) => Client) {
  const clients = new Map<string, Client>();
  return ({ region = env.AWS_REGION, profile = env.AWS_PROFILE }: Options): Client =>
    cached(clients, `${region} ${profile}`, () =>
      make(clientConfig({ ...env, AWS_REGION: region, AWS_PROFILE: profile })),
    );
}

const parallelReads = 8;

/** Hosts that ask the same share one request, but only until it is sent: no answer is older than its question. */
function sharing<T>(read: (name: string, options: Options) => Promise<T>): typeof read {
  const unsent = new Map<string, Promise<T>>();
  const places = new Semaphore(parallelReads);
  return (name, options) => {
    const key = JSON.stringify([name, options]);
    const send = () => {
      unsent.delete(key);
      return read(name, options);
    };
    const answer = unsent.get(key) ?? setImmediate().then(() => places.run(send));
    unsent.set(key, answer);
    return answer;
  };
}

/** For lookups, so a failure is the task's. Options have the names that Ansible's lookups give them. */
export function awsSecrets(env: Environment): CloudSecrets {
  const { call } = createCaller((message) => new DroverError(message));
  const secrets = clientsOf(env, (config) => new SecretsManagerClient(config));
  const ssm = clientsOf(env, (config) => new SSMClient(config));
  return {
    secret: sharing((SecretId, options) => {
      const input = { SecretId, VersionId: options.version_id, VersionStage: options.version_stage };
      return call(`read the secret ${SecretId}`, () => readSecret(secrets(options), input));
    }),
    parameter: sharing(async (Name, options) => {
      const input = { Name, WithDecryption: options.decrypt !== 'false' };
      const read = () => ssm(options).send(new GetParameterCommand(input)).catch(unless('ParameterNotFound'));
      return (await call(`read the parameter ${Name}`, read))?.Parameter?.Value;
    }),
    parametersByPath: sharing(async (Path, options) => {
      const found = new Map<string, string>();
      const input = { Path, Recursive: options.recursive === 'true', WithDecryption: options.decrypt !== 'false' };
      let NextToken: string | undefined;
      do {
        const read = () => ssm(options).send(new GetParametersByPathCommand({ ...input, NextToken }));
        const page = await call(`read the parameters in ${Path}`, read);
        for (const { Name = '', Value = '' } of page.Parameters ?? []) found.set(Name, Value);
        NextToken = page.NextToken;
      } while (NextToken);
      return found;
    }),
  };
}
