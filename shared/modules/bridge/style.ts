import { splitWords } from '../../utilities/words.ts';

/** How a module takes its arguments. */
export type Style = 'python' | 'inline' | 'json-file' | 'pairs-file' | 'binary';

export const inlineMarker = '<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>';

const importsUtilities =
  /(from|import) +(ansible|ansible_collections\.\w+\.\w+\.plugins)\.module_utils|from +\.{2,} *module_utils|<<INCLUDE_ANSIBLE_MODULE_COMMON>>/;

/** `text` is the module's file as Latin-1. */
export function styleOf(text: string): Style {
  if (/[\0-\x06\x0b\x0e-\x1a\x1c-\x1f\x7f]/.test(text.slice(0, 1024))) return 'binary';
  if (importsUtilities.test(text)) return 'python';
  if (text.includes(inlineMarker)) return 'inline';
  return text.includes('WANT_JSON') ? 'json-file' : 'pairs-file';
}

/** The words of the `#!` line. */
export const shebangOf = (text: string): string[] => splitWords(/^(?:\xef\xbb\xbf)?#!(.*)/.exec(text)?.[1] ?? '');
