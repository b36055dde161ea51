import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { test } from 'node:test';
import fc from 'fast-check';
import { encode } from '../../shared/formats/codec.ts';
import { KnownSecrets } from '../../shared/formats/secrets.ts';
import { maskValue } from '../../shared/run/shown/mask.ts';
import { emptyCheckpoint } from '../../shared/run/state/checkpoint.ts';
import { entryParts, LogEntry } from '../../shared/run/storage/log.ts';
import { packPart, packRecord, StoredRecord, unpackPart } from '../../shared/run/storage/records.ts';
import { RunKey } from '../../shared/run/storage/seal.ts';
import { outputLines, textOfLines } from '../../shared/values/lines.ts';
import { compilePattern } from '../../shared/values/regex.ts';
import { Revisions } from '../../shared/values/revisions.ts';
import { localPlay } from './support.ts';

const appending = (count) => [
  {
    set_fact: { list: '{{ list | default([]) + [item] }}', dict: "{{ dict_so_far | combine({'k' ~ item: item}) }}" },
    vars: { dict_so_far: '{{ dict if item > 0 else {} }}' },
    loop: `{{ range(${count}) | list }}`,
    register: 'built',
  },
  {
    assert: {
      that: [
        `list == range(${count}) | list and dict | length == ${count}`,
        'built.results[40].ansible_facts.list == range(41) | list',
        "built.results[2].ansible_facts.dict == {'k0': 0, 'k1': 1, 'k2': 2}",
      ],
    },
  },
];

test('an appending loop keeps every item’s value in little memory and storage', async (t) => {
  const play = localPlay(appending(Number(process.env.ITEMS ?? 2000)));
  const { status, stderr, peakMegabytes } = await play.measure();
  assert.equal(status, 0, stderr);
  const kilobytes = Number.parseInt((await play.shell('du -sk ~')).stdout, 10);
  t.diagnostic(`${peakMegabytes} MB of memory, ${kilobytes} kB stored`);
  assert.ok(peakMegabytes < 300 && kilobytes < 6000);
});

test('a stack gives the same values from an appending loop', async () => {
  const play = localPlay(appending(100));
  const { status, stdout, stderr } = await play.drover(play.args, { stack: [] });
  assert.equal(status, 0, stdout + stderr);
});

for (const [kind, command] of Object.entries({
  'short lines': 'seq 20000000',
  'random text': 'base64 /dev/urandom',
})) {
  test(`100 MB of registered ${kind} take less than 500 MB`, async (t) => {
    const { status, stderr, peakMegabytes } = await localPlay([
      { shell: `${command} | head -c 99999999; printf x`, register: 'printed' },
      { assert: { that: "printed.stdout | length == 100000000 and printed.stdout.endswith('x')" } },
    ]).measure();
    assert.equal(status, 0, stderr);
    t.diagnostic(`${peakMegabytes} MB`);
    assert.ok(peakMegabytes < 500);
  });
}

test('replacing in every line of a 100 MB file of equal lines takes less than 500 MB', async (t) => {
  const { status, stderr, peakMegabytes } = await localPlay([
    { shell: `yes 'old ${'x'.repeat(45)}' | head -n 2000000 >big` },
    { replace: { path: 'big', regexp: '^old', replace: 'new' } },
    { shell: '[ "$(grep -c ^new big)" = 2000000 ] && rm big' },
  ]).measure();
  assert.equal(status, 0, stderr);
  t.diagnostic(`${peakMegabytes} MB`);
  assert.ok(peakMegabytes < 500);
});

test('a substitution in a long text keeps characters of every width', () => {
  const text = ['plain', 'é\xff', '€😀', '\udc80', 'plain'].map((word) => `old ${word}\n`.repeat(150_000)).join('');
  const { pieces } = compilePattern('^old', { multiline: true }).substituteInPieces(text, 'newer');
  for (const _pass of [1, 2]) assert.ok([...pieces].join('') === text.replaceAll('old', 'newer'));
});

test('a long text and its lines are stored once and come back whole', () => {
  const text = 'a"\\😀\udc80\n'.repeat(200_000);
  const stored = packPart({ lines: outputLines(text), text });
  assert.ok(stored.length < packPart(text).length * 1.1);
  assert.equal(encode(unpackPart(stored)), encode({ lines: text.split('\n').slice(0, -1), text }));
});

test('a long output that is shown and registered is stored once, and only the key opens it', async () => {
  const [key, stdout, stored] = [new RunKey(), randomBytes(2 ** 20).toString('base64'), new Map()];
  const result = new Map([['stdout', stdout]]);
  const event = { kind: 'result', host: 'a', status: 'changed', result };
  const changes = [{ values: new Map([['printed', result]]) }];
  const events = { events: [event], keptEvents: [{ ...event, result: new Map() }] };
  const parts = entryParts({ ...events, checkpoint: { ...emptyCheckpoint(), changes } }, key);
  assert.ok(Buffer.concat(parts).length < stdout.length);
  const blobs = { put: (name, bytes) => stored.set(name, bytes), get: (name) => stored.get(name) };
  const record = new StoredRecord(blobs, await packRecord(blobs, 'run', parts));
  const entry = await LogEntry.open({ open: () => record }, { sort: '0' });
  assert.ok((await entry.events(key))[0].result.get('stdout') === stdout);
  assert.equal((await entry.events())[0].result.size, 0);
  assert.deepEqual((await entry.checkpoint(key)).changes, changes);
});

test('revisions equal the dicts that they were made from, also once stored', () => {
  const word = fc.string({ unit: fc.constantFrom('a', 'b', '😀'), maxLength: 3 });
  const dictOf = (values) => fc.array(fc.tuple(fc.constantFrom('x', 'y'), values)).map((pairs) => new Map(pairs));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(1n, 1, true, null, 0, -0),
      word,
      fc.array(tie('value'), { maxLength: 3 }),
      dictOf(tie('value')),
    ),
  }));
  fc.assert(
    fc.property(fc.array(dictOf(value), { maxLength: 12 }), (states) => {
      const [expected, revisions] = [encode(states), new Revisions()];
      const kept = states.map((state) => revisions.add(state));
      for (const dicts of [kept, unpackPart(packPart(kept)), states]) assert.equal(encode(dicts), expected);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('masking a shown result leaves lines unsplit and a loop’s values small', () => {
  const secrets = new KnownSecrets();
  secrets.add('hunter2');
  assert.equal(textOfLines(maskValue(outputLines('hunter2\n'.repeat(200_000)), secrets)), '********\n'.repeat(200_000));
  const [revisions, list] = [new Revisions(), ['hunter2']];
  const masked = Array.from({ length: 1000 }, (_, index) => {
    list.push(`item ${index}`);
    return maskValue(revisions.add(new Map([['list', [...list]]])), secrets);
  });
  assert.deepEqual(masked[1].get('list'), ['********', 'item 0', 'item 1']);
  assert.ok(packPart(masked).length < 30_000);
});
