import { DroverError } from '../../utilities/diagnostic.ts';
import type { Caller } from './call.ts';
import { clientConfig, type Environment } from './config.ts';
import { SecretsManagerClient } from './sdk.ts';
import { readSecret } from './secrets.ts';

/** Reads the secrets that the stack itself names. Undefined if there is no such secret. */
export type SecretReader = (id: string) => Promise<string | undefined>;

export function stackSecrets(env: Environment, caller: Caller): SecretReader {
  const client = new SecretsManagerClient(clientConfig(env));
  return (SecretId) => caller.call(`read the secret ${SecretId}`, () => readSecret(client, { SecretId }));
}

export async function requiredSecret(read: SecretReader, id: string): Promise<string> {
  const value = await read(id);
  if (value !== undefined) return value;
  throw new DroverError(`The stack names the secret ${id}, which does not exist`, {
    remedy: 'Create it in Secrets Manager.',
  });
}
