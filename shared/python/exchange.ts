import type { Vault } from '../formats/vault.ts';
import type { Value } from '../values/value.ts';

/** Answers the questions of drover_exchange.py. */
export const exchangeAnswers = (vault: Pick<Vault, 'decrypt'>, show: (message: string) => void) => ({
  decrypt: (envelope: Value): Value => vault.decrypt(Buffer.from(envelope as Uint8Array).toString()),
  display(message: Value): null {
    show(String(message));
    return null;
  },
});
