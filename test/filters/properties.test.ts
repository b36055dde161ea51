import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { parseYaml } from '../../shared/formats/yaml.ts';
import { dumpYaml } from '../../shared/formats/yaml-dump.ts';
import { IntegerSet } from '../../shared/template/filters/integer-set.ts';
import { parseSubnet, Subnet } from '../../shared/template/filters/network/subnet.ts';
import { strftime } from '../../shared/values/datetime.ts';
import { strptime } from '../../shared/values/strptime.ts';
import { DateTime } from '../../shared/values/value.ts';

const settings = { seed: 1, numRuns: 500 };

const awkwardText = fc.string({
  unit: fc.constantFrom(...' \n\t:#-?,[]{}\'"\\&*!|>%@~=.01eé😀', 'word ', 'yes', '---'),
  maxLength: 30,
});

const { data } = fc.letrec((tie) => ({
  data: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(awkwardText, fc.bigInt(), fc.double(), fc.boolean(), fc.constant(null)),
    fc.array(tie('data'), { maxLength: 4 }),
    fc.array(fc.tuple(awkwardText, tie('data')), { maxLength: 4 }).map((pairs) => new Map(pairs)),
  ),
}));

test('written YAML reads back as the same value', () => {
  const options = fc.record({
    indent: fc.integer({ min: 2, max: 6 }),
    width: fc.integer({ min: 15, max: 80 }),
    flowStyle: fc.constantFrom(true, false, undefined),
  });
  fc.assert(
    fc.property(data, options, (value, layout) => assert.deepEqual(parseYaml(dumpYaml(value, layout)), value)),
    settings,
  );
});

test('a formatted moment parses back, by date, by day of the year and by week', () => {
  const micros = fc.bigInt(0n, 2n ** 52n);
  const format = fc.constantFrom('%Y-%m-%d', '%d %B %Y', '%Y %j', '%G %V %u', '%Y %U %a', '%Y %W %w');
  fc.assert(
    fc.property(micros, format, (time, date) => {
      const moment = new DateTime('datetime', time);
      const full = `${date} %I:%M:%S.%f %p`;
      assert.deepEqual(strptime(strftime(moment, full), full), moment);
    }),
    settings,
  );
});

test('a written IPv6 network parses back', () => {
  fc.assert(
    fc.property(fc.bigInt(0n, 2n ** 128n - 1n), fc.nat(128), fc.nat(128), (bits, shift, prefix) => {
      const subnet = new Subnet(6, bits >> BigInt(shift), prefix);
      assert.deepEqual(parseSubnet(subnet.cidr()), subnet);
    }),
    settings,
  );
});

test('integer sets hold the right members, each once', () => {
  const numbers = fc.array(fc.bigInt(-300n, 300n), { size: 'medium' });
  const members = {
    union: (inA, inB) => inA || inB,
    intersection: (inA, inB) => inA && inB,
    difference: (inA, inB) => inA && !inB,
    symmetricDifference: (inA, inB) => inA !== inB,
  };
  fc.assert(
    fc.property(numbers, numbers, (a, b) => {
      for (const [method, belongs] of Object.entries(members)) {
        const expected = [...new Set([...a, ...b])].filter((value) => belongs(a.includes(value), b.includes(value)));
        assert.deepEqual(new IntegerSet(a)[method](new IntegerSet(b)).values().sort(), expected.sort());
      }
    }),
    settings,
  );
});
