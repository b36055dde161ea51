import type { CloudSecrets } from '../template/api.ts';
import { once } from '../utilities/cache.ts';

export function lazySecrets(): CloudSecrets {
  const load = once(async () => (await import('./aws/secrets.ts')).awsSecrets(process.env));
  return {
    secret: async (id, options) => (await load()).secret(id, options),
    parameter: async (name, options) => (await load()).parameter(name, options),
    parametersByPath: async (path, options) => (await load()).parametersByPath(path, options),
  };
}
