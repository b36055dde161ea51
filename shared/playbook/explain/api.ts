import type { Position } from '../../utilities/diagnostic.ts';
import type { Value } from '../../values/value.ts';

export interface Question {
  readonly host: string;
  readonly name: string;
  /** Takes out of a value what lookups and plugins gave as secrets. */
  mask(value: Value): Value;
}

export interface Definition {
  /** Its level of precedence, in words. */
  readonly level: string;
  /** Undefined where no file holds it. */
  readonly at: Position | undefined;
  /** As it is written. Undefined if it is hidden, or comes about only in a run. */
  readonly written: Value | undefined;
  /** It is vaulted, or set under `no_log`. */
  readonly isHidden: boolean;
  /** Only a run can tell its value. */
  readonly isUnknown: boolean;
  /** Only a run can tell whether it comes about. */
  readonly isPossible: boolean;
  /** `merges`: under `hash_behaviour = merge`, the winner takes in its entries. */
  readonly verdict: 'wins' | 'may win' | 'merges' | 'loses';
}

export interface Variable {
  readonly name: string;
  /** Another than the one asked about, if the variable is read through `hostvars`. */
  readonly host: string;
  /** The weakest first. */
  readonly definitions: readonly Definition[];
}

/** What a variable comes to. `unknown` says why only a run can tell. */
export type Upshot =
  | { readonly kind: 'value'; readonly value: Value }
  | { readonly kind: 'hidden' | 'undefined' }
  | { readonly kind: 'unknown' | 'error'; readonly reason: string };

/** The variable as some of the tasks see it. */
export interface Sight extends Variable {
  readonly upshot: Upshot;
  /** The variables that its value refers to, directly or through others. */
  readonly references: readonly Variable[];
  /** Empty without a playbook. */
  readonly tasks: readonly { readonly name: string; readonly at: Position | undefined }[];
}

export interface Explanation {
  /** First that of the last task that names the variable, or else of the last play. Then those that differ from it. */
  readonly sights: readonly [Sight, ...Sight[]];
  /** What was not followed, and may define it too. */
  readonly notes: readonly string[];
  /** If nothing defines it: a variable with a similar name. */
  readonly similar: string | undefined;
}
