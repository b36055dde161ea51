import { randomBytes } from 'node:crypto';
import { dirname } from 'node:path';
import type { Evaluation } from '../../template/api.ts';
import { createTemplar } from '../../template/templar.ts';
import { decodeText } from '../../utilities/bytes.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { pyStr } from '../../values/text.ts';
import type { Dict } from '../../values/value.ts';
import type { Source } from './source.ts';

const unavailable = (what: string) => (): never => {
  throw new DroverError(`${what} while the inventory is being read`);
};

/** Evaluates the expressions of an inventory plugin's file. */
export function evaluate<T>(
  source: Source,
  variables: Dict,
  work: (evaluation: Evaluation) => T,
  onRead?: (name: string) => void,
): Promise<T> {
  const noCloud = unavailable('AWS secrets and parameters cannot be looked up');
  const templar = createTemplar({
    settings: source.settings,
    env: source.env,
    searchPath: [dirname(source.path), source.cwd],
    now: Date.now,
    randomBytes,
    record: (answer) => answer(),
    createOnce: unavailable('Files cannot be created'),
    decrypt: (envelope, at) => decodeText(source.loader.vault.decrypt(envelope, at)),
    isAuthored: () => false,
    matchHosts: unavailable('Hosts cannot be looked up'),
    findPlugin: () => undefined,
    cloud: { secret: noCloud, parameter: noCloud, parametersByPath: noCloud },
    warn: source.warn,
  });
  return templar.compute(
    {
      get(name) {
        onRead?.(name);
        return variables.get(name);
      },
      names: () => Array.from(variables.keys(), pyStr),
    },
    work,
  );
}
