import { type Script, type ScriptPart, sh } from '../transport/script.ts';
import { dividerFormat, dividerOf } from './frames.ts';

// For the output of one script, where only the host knows how many parts there are.

const mark = 'field-5b70e4';

/** Prints each word after a divider, with one `printf`. What is printed next belongs to the last field. */
export const printFields = (...words: ScriptPart[]): Script =>
  sh`printf ${`${dividerFormat}%s`} ${words.map((word) => [mark, word])}`;

/** What came before the first field, and then the fields. */
export const splitFields = (output: string): string[] => output.split(dividerOf(mark));
