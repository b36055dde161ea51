import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { decode, encode } from '../../shared/formats/codec.ts';
import { batchSize, nextWave } from '../../shared/run/flow/batches.ts';
import { countHosts, fromRanges, splitRanges, toRanges } from '../../shared/run/flow/ranges.ts';
import { HostStates } from '../../shared/run/state/host-states.ts';
import { Template, tuple } from '../../shared/values/value.ts';

const seeded = { seed: 1, numRuns: 300 };

test('ranges keep any list of hosts, in order', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(30)), (hosts) => assert.deepEqual(fromRanges(toRanges(hosts)), hosts)),
    seeded,
  );
  assert.equal(toRanges([0, 1, 2, 7, 5, 6]), '0-2,7,5-6');
});

test('ranges are counted and split as their lists are', () => {
  const check = (hosts, count) => {
    assert.equal(countHosts(toRanges(hosts)), hosts.length);
    assert.deepEqual(splitRanges(toRanges(hosts), count), [hosts.slice(0, count), toRanges(hosts.slice(count))]);
  };
  fc.assert(fc.property(fc.array(fc.nat(4)), fc.nat(8), check), seeded);
});

test('serial sizes round down to at least one host, and the last repeats', () => {
  const sizes = (serial, total) => [0, 1, 2].map((batch) => batchSize(serial, batch, total));
  assert.deepEqual(sizes(['1', '50%'], 7), [1, 3, 3]);
  assert.deepEqual(sizes(['1%'], 3), [1, 1, 1]);
  assert.deepEqual(sizes([], 4), [4, 4, 4]);
  assert.deepEqual(sizes(['0'], 4), [4, 4, 4]);
});

test('a wave keeps the order of hosts and never exceeds the limit', () => {
  const hosts = fc.uniqueArray(fc.nat(40), { minLength: 1 });
  const check = (all, limit, perSlice) => {
    const wave = nextWave(all, limit, perSlice);
    assert.deepEqual([...wave.hosts, ...wave.waiting], all);
    assert.ok(wave.hosts.length > 0);
    assert.ok((wave.quota === 0 ? wave.hosts.length : wave.quota * wave.slices.length) <= limit);
  };
  fc.assert(fc.property(hosts, fc.integer({ min: 1, max: 9 }), fc.integer({ min: 1, max: 9 }), check), seeded);
});

test("hosts' state does not depend on the order in which changes are read, or on reading them twice", () => {
  const values = fc.option(fc.dictionary(fc.constantFrom('a', 'b', 'c'), fc.string()), { freq: 8 });
  const stateAfter = (changes) => {
    const states = new HostStates(false);
    states.moveHorizon(Number.POSITIVE_INFINITY);
    for (const change of changes) states.add(change);
    return states;
  };
  const check = (written) => {
    const changes = written.map((fields, stamp) => ({
      hosts: ['h'],
      layer: 'facts',
      stamp,
      values: fields && new Map(Object.entries(fields)),
    }));
    const expected = stateAfter(changes).get('h').facts;
    assert.deepEqual(stateAfter([...changes.toReversed(), ...changes]).get('h').facts, expected);
    assert.deepEqual(stateAfter(stateAfter(changes).changesOf(['h'])).get('h').facts, expected);
  };
  fc.assert(fc.property(fc.array(values, { maxLength: 90, size: 'max' }), check), seeded);
});

test('stored values keep their types, key order and trust marks', () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(fc.constant(null), fc.boolean(), fc.bigInt(), fc.double(), fc.string({ unit: 'binary' })),
      fc.string().map((text) => new Template(text)),
      fc.uint8Array().map((bytes) => Buffer.from(bytes)),
      fc.array(tie('value')),
      fc.array(tie('value')).map(tuple),
      fc.array(fc.tuple(fc.oneof(fc.string(), fc.bigInt()), tie('value'))).map((entries) => new Map(entries)),
    ),
  }));
  const check = (stored) => {
    assert.deepEqual(decode(encode(stored)), stored);
    assert.equal(encode(decode(encode(stored))), encode(stored));
  };
  fc.assert(fc.property(value, check), seeded);
});
