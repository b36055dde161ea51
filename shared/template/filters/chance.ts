import { isIterable, isTruthy, iterate } from '../../values/compare.ts';
import { Random } from '../../values/random.ts';
import { isDict, type Value } from '../../values/value.ts';
import type { Filter, WorldContext } from '../plugin.ts';
import { anything, bigInteger, define, items, nullable, refuse, wrongType } from './signature.ts';

export const randomFor = (seed: Value | undefined, { environment }: WorldContext): Random =>
  seed === undefined ? Random.unpredictable((length) => environment.randomBytes(length)) : Random.seeded(seed);

export const chanceFilters: Record<string, Filter> = {
  random: define(
    anything,
    { start: nullable(bigInteger), step: nullable(bigInteger), seed: nullable(anything) },
    (input, { start, step, seed }, context) => {
      const random = randomFor(seed, context);
      if (typeof input === 'bigint' || typeof input === 'boolean')
        return random.range(start ?? 0n, BigInt(input), step || 1n);
      if (isDict(input) || !isIterable(input)) wrongType(input, 'the input', 'an integer or a sequence');
      if (start || step) refuse('"start" and "step" can only be used with an integer');
      return random.choice(iterate(input));
    },
  ),
  shuffle: define(anything, { seed: nullable(anything) }, (input, { seed }, context) =>
    isIterable(input) ? randomFor(isTruthy(seed) ? seed : undefined, context).shuffled(items(input)) : input,
  ),
};
