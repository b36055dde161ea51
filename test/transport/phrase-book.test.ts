import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import fc from 'fast-check';
import { PhraseBook } from '../../shared/transport/shell/phrase-book.ts';

const line = fc.constantFrom(
  '}',
  '',
  "it's",
  'echo "$HOME" `id` \\',
  'a line that is long enough',
  '$_d_0 is only text here',
);

test('a shell reads every script back as it was, whatever came before it', () => {
  const scripts = fc.array(
    fc.array(line, { maxLength: 12 }).map((lines) => lines.join('\n')),
    { maxLength: 8 },
  );
  const property = fc.property(scripts, (texts) => {
    const book = new PhraseBook();
    const requests = texts.map((text) => {
      const word = book.script(text);
      return `${book.takeDefinitions()}printf '%s|' ${word}`;
    });
    const printed = execFileSync('sh', ['-c', `_d_nl='\n'\n${requests.join('\n')}`], { encoding: 'utf8' });
    assert.equal(printed, texts.map((text) => `${text}|`).join(''));
  });
  fc.assert(property, { seed: 3, numRuns: 100 });
});
