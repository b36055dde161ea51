import assert from 'node:assert/strict';
import { test } from 'node:test';
import { KnownSecrets } from '../../shared/formats/secrets.ts';
import { Scheduler } from '../simulation/scheduler.ts';

function knowing(...values) {
  const secrets = new KnownSecrets();
  secrets.add(values);
  return secrets;
}

test('a secret is masked in its usual spellings, and a secret file by its lines and values', () => {
  const secrets = knowing(
    'p"a ss/\'x',
    'db: {pin: 12345, key: "x y z"}\n',
    'export TOKEN="abcdef"\r\nsecond line\r\n',
    'no',
  );
  for (const [text, masked] of [
    ['-p"a ss/\'x.', '-********.'],
    ['{"a": "p\\"a ss/\'x"}', '{"a": "********"}'],
    ["?p%22a%20ss%2F'x", '?********'],
    ['pin 12345, x y z', 'pin ********, ********'],
    ['Bearer abcdef\n+second line', 'Bearer ********\n+********'],
    ['no', '********'],
    ['nothing else', 'nothing else'],
  ])
    assert.equal(secrets.mask(text), masked);
});

test('of secrets that overlap, no character is left, and no other is lost', () => {
  const chance = new Scheduler(1);
  const word = (length) => Array.from({ length }, () => (chance.chance(0.5) ? 'a' : 'b')).join('');
  for (let round = 0; round < 500; round++) {
    const [texts, text] = [[word(4), word(5), word(7)], word(40)];
    const isCovered = (index) =>
      texts.some((secret) => [...secret].some((_, back) => back <= index && text.startsWith(secret, index - back)));
    const rest = [...text].filter((_, index) => !isCovered(index)).join('');
    assert.equal(
      knowing(...texts)
        .mask(text)
        .replaceAll('*', ''),
      rest,
    );
  }
});

test('a secret is masked as filters spell it', () => {
  const secrets = new KnownSecrets();
  const secret = `it's é\\<a/b>!`;
  secrets.add(secret);
  for (const spelling of [
    "it's \\u00e9\\\\<a/b>!",
    "it\\'s é\\\\<a/b>!",
    `it''s é\\<a/b>!`,
    `it\\'"\\'"\\'s é\\\\<a/b>!`,
    'it&#39;s é\\&lt;a/b&gt;!',
    'it%27s%20%C3%A9%5C%3Ca/b%3E%21',
  ])
    assert.equal(secrets.mask(`(${spelling})`), '(********)', spelling);
  for (const user of ['a:', 'ab:', 'abc:']) {
    const header = Buffer.from(`${user}${secret}\n`).toString('base64');
    assert.match(secrets.mask(header), /^[^*]{3,6}\*{8}[^*]{1,5}$/);
  }
});
