import { decode, encode } from '../formats/codec.ts';
import { DroverError } from '../utilities/diagnostic.ts';
import type { Trigger } from './fire.ts';

const version = 1;

export const encodeTrigger = (trigger: Trigger): string => encode({ version, trigger });

export function decodeTrigger(text: string): Trigger {
  const stored = decode<{ version: number; trigger: Trigger }>(text);
  if (stored.version === version) return stored.trigger;
  throw new DroverError('The trigger was packed by another version of Drover than the stack runs', {
    remedy: 'Deploy the stack again.',
  });
}
