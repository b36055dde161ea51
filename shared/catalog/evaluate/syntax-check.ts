import { parseJson } from '../../formats/json.ts';
import { DroverError } from '../../utilities/diagnostic.ts';
import { parseManifest, parseTemplate } from '../language/parser.ts';
import { isStrictBase64 } from '../values/convert.ts';

function checkBase64(text: string): void {
  if (!isStrictBase64(text.replace(/\s/g, ''))) throw new DroverError('It has wrong letters or padding');
}

const checkers = new Map<string | undefined, (text: string) => unknown>([
  ['json', (text) => parseJson(text)],
  ['base64', checkBase64],
  ['pp', (text) => parseManifest(text, 'heredoc')],
  ['epp', (text) => parseTemplate(text, 'heredoc')],
]);

/** Checks the text of `@(END:syntax)`. In `a+b` the last part counts. As in Puppet, an unknown syntax passes. */
export function checkSyntax(syntax: string, text: string): string {
  try {
    checkers.get(syntax.split('+').at(-1))?.(text);
    return text;
  } catch (error) {
    if (!(error instanceof DroverError)) throw error;
    throw new DroverError(`Invalid produced text having syntax: '${syntax}'. ${error.message}`, {
      remedy: `Correct the text, or take ":${syntax}" out of the heredoc's tag.`,
    });
  }
}
