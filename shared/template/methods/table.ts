import type { Value } from '../../values/value.ts';
import { type Bound, bind, type Signature } from '../filters/signature.ts';
import { Builtin } from '../runtime/objects.ts';

/** Gives an attribute of `self`: a plain value, or a method bound to it. */
export type Member<Self> = (self: Self) => Value;
type MemberTable<Self> = ReadonlyMap<string, Member<Self>>;

/** A map, so that no name can reach what JavaScript objects inherit. */
export const table = <Self>(members: Record<string, Member<Self>>): MemberTable<Self> =>
  new Map(Object.entries(members));

export const methodsOf =
  <Self>() =>
  <S extends Signature>(signature: S, body: (self: Self, args: Bound<S>) => Value): Member<Self> =>
  (self) =>
    new Builtin((args, keywords) => body(self, bind(signature, args, keywords)));
