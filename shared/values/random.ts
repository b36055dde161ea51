import { createHash } from 'node:crypto';
import { DroverError } from '../utilities/diagnostic.ts';
import { hashNumber } from '../utilities/hash.ts';
import { typeName, type Value } from './value.ts';

const stateLength = 624;

function seedNumber(seed: Value): bigint {
  if (typeof seed === 'bigint' || typeof seed === 'boolean') return BigInt(seed) < 0n ? -BigInt(seed) : BigInt(seed);
  if (typeof seed === 'number' && Number.isFinite(seed)) return hashNumber(seed);
  if (typeof seed !== 'string' && !(seed instanceof Uint8Array)) {
    throw new DroverError(`a seed must be a number or a string, not ${typeName(seed)}`);
  }
  return BigInt(`0x${Buffer.from(seed).toString('hex')}${createHash('sha512').update(seed).digest('hex')}`);
}

/** The Mersenne Twister's `init_by_array`, over the 32-bit words of the seed. */
function seededState(seed: bigint): Uint32Array {
  const digits = seed.toString(16);
  const words = digits.padStart(Math.ceil(digits.length / 8) * 8, '0').match(/.{8}/g) ?? [];
  const key = words.reverse().map((word) => Number.parseInt(word, 16));
  const state = new Uint32Array(stateLength);
  const word = (index: number): number => state[index] ?? 0;
  const spread = (index: number, factor: number): number => Math.imul(word(index) ^ (word(index) >>> 30), factor);
  state[0] = 19_650_218;
  for (let index = 1; index < stateLength; index++) state[index] = spread(index - 1, 1_812_433_253) + index;
  let position = 1;
  const mix = (factor: number, addend: number): void => {
    state[position] = (word(position) ^ spread(position - 1, factor)) + addend;
    if (++position < stateLength) return;
    state[0] = word(stateLength - 1);
    position = 1;
  };
  for (let step = 0; step < Math.max(stateLength, key.length); step++) {
    mix(1_664_525, (key[step % key.length] ?? 0) + (step % key.length));
  }
  for (let step = 1; step < stateLength; step++) mix(1_566_083_941, -position);
  state[0] = 0x8000_0000;
  return state;
}

function mersenneTwister(seed: bigint): () => number {
  const state = seededState(seed);
  const word = (index: number): number => state[index % stateLength] ?? 0;
  let position = 0;
  return () => {
    const joined = (word(position) & 0x8000_0000) | (word(position + 1) & 0x7fff_ffff);
    let output = word(position + 397) ^ (joined >>> 1) ^ (joined & 1 ? 0x9908_b0df : 0);
    state[position] = output;
    position = (position + 1) % stateLength;
    output ^= output >>> 11;
    output ^= (output << 7) & 0x9d2c_5680;
    output ^= (output << 15) & 0xefc6_0000;
    return (output ^ (output >>> 18)) >>> 0;
  };
}

/** Python's `random.Random`: the same seed gives the same draws. */
export class Random {
  private constructor(private readonly nextWord: () => number) {}

  static seeded(seed: Value): Random {
    return new Random(mersenneTwister(seedNumber(seed)));
  }

  /** Python's `SystemRandom`: every draw comes from `randomBytes`, so it suits secrets. */
  static unpredictable(randomBytes: (length: number) => Buffer): Random {
    let pool: Buffer = Buffer.alloc(0);
    let used = 0;
    return new Random(() => {
      if (used === pool.length) [pool, used] = [randomBytes(256), 0];
      used += 4;
      return pool.readUInt32LE(used - 4);
    });
  }

  /** The generator's next 32 bits. */
  word(): bigint {
    return this.bits(32);
  }

  private bits(count: number): bigint {
    let result = 0n;
    for (let filled = 0; filled < count; filled += 32) {
      result |= BigInt(this.nextWord() >>> Math.max(0, 32 - (count - filled))) << BigInt(filled);
    }
    return result;
  }

  /** From 0 up to, and without, `limit`. */
  below(limit: bigint): bigint {
    if (limit <= 0n) throw new DroverError('cannot choose from an empty range or sequence');
    const width = limit.toString(2).length;
    for (;;) {
      const draw = this.bits(width);
      if (draw < limit) return draw;
    }
  }

  range(start: bigint, stop: bigint, step = 1n): bigint {
    if (step === 0n) throw new DroverError('the step must not be zero');
    return start + step * this.below((stop - start + step + (step > 0n ? -1n : 1n)) / step);
  }

  choice<T>(items: ArrayLike<T>): T {
    return items[Number(this.below(BigInt(items.length)))] as T;
  }

  shuffled<T>(items: readonly T[]): T[] {
    const result = [...items];
    for (let last = result.length - 1; last > 0; last--) {
      const other = Number(this.below(BigInt(last + 1)));
      [result[last], result[other]] = [result[other] as T, result[last] as T];
    }
    return result;
  }
}
