// Checks options that come as data: from a program, or from a stack's configuration.
import { z } from 'zod';
import type { OptionSpec, OptionTable } from './run-options.ts';

export const text = z.string().min(1, 'must not be empty');

const listOf = (least: number) =>
  z.union([text.transform((one) => [one]), z.array(text).min(least)], { error: 'must be text or a list of texts' });

export const texts = listOf(1);

function schemaOf({ kind, choices, least = 0 }: OptionSpec): z.ZodType {
  if (choices) return z.enum(choices);
  if (kind === 'flag') return z.boolean();
  if (kind === 'name') return text;
  if (kind === 'text') return z.string();
  if (kind === 'names' || kind === 'commaList') return listOf(least);
  return (kind === 'seconds' ? z.number() : z.int()).min(least);
}

type Fields<Values> = { [Name in keyof Values]-?: z.ZodOptional<z.ZodType<Exclude<Values[Name], undefined>>> };

/** `Values` is the type that the table gives to these options. */
export const fieldsOf = <Values>(table: OptionTable): Fields<Values> =>
  Object.fromEntries(Object.entries(table).map(([name, spec]) => [name, schemaOf(spec).optional()])) as Fields<Values>;
