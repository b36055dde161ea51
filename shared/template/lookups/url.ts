import { decodeText } from '../../utilities/bytes.ts';
import { splitLines } from '../../values/strings.ts';
import { printed, refuse } from '../filters/signature.ts';
import type { Lookup } from '../plugin.ts';
import { recorded } from './options.ts';
import { readUrlOptions } from './url-options.ts';

export const url: Lookup = (terms, given, context) => {
  const options = readUrlOptions(given, context);
  if (options.use_gssapi) refuse('use_gssapi is not supported');
  const headers = Object.fromEntries(Array.from(options.headers ?? [], (entry) => entry.map(printed)));
  return terms.map(printed).flatMap((address) => {
    const body = recorded(context, async () => {
      const { download } = await import('./download.ts');
      return decodeText(await download(address, headers, options, context.environment.env));
    });
    return options.split_lines ? splitLines(body) : [body];
  });
};
