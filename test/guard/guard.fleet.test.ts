import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { compare } from './compare.ts';
import { runners, runSeeds, seedsFrom, startHost } from './run.ts';
import { buildVariant } from './variants.ts';

const fleet = await startHost('guard');
after(() => fleet.stop());
const seeds = seedsFrom(1, 40);
const plain = await runSeeds(fleet, runners.plain, seeds);

async function reportOn(runner) {
  return compare(plain, await runSeeds(fleet, runner, seeds)).join('\n');
}

test('generated plays give what they give in the plain mode', async () => {
  assert.equal(await reportOn(runners.normal), '');
});

/** Each with the sign by which a report shows it. */
const faults = {
  'joined files arrive folder by folder': {
    file: 'read-ahead/file-joint.ts',
    from: 'groupRuns(effects, keyOf)',
    to: 'groupRuns(effects.toSorted((one, other) => keyOf(one).localeCompare(keyOf(other))), keyOf)',
    sign: /arrivals: want/,
  },
  'an answer is used after a change': {
    file: 'read-ahead/window.ts',
    from: 'isStale(place, item.answered.length > 0)',
    to: 'isStale(place, false)',
    sign: /results\.\d\.changed: want/,
  },
  'a kept shell is not renewed': {
    file: 'shell/remote-shell.ts',
    from: 'serveProgram(files)',
    to: "serveProgram(files).replace('_d_fresh || _d_outdated', ':')",
    sign: /stdout: want "00\d\d/,
  },
};

for (const [name, { sign, ...mutation }] of Object.entries(faults)) {
  test(`the guard fails when ${name}`, async () => {
    assert.match(await reportOn(await buildVariant(mutation)), sign);
  });
}
