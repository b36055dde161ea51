import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { formatMode, resolveMode } from '../../../shared/host/files/mode.ts';

const onFile = (wanted, mode) => resolveMode(wanted, { mode, isFolder: false, umask: 0o022 });

const cases = [
  ['644', 0, 0o644],
  ['0o2750', 0, 0o2750],
  [493n, 0, 0o755],
  ['u=rwX,g=rX,o=', 0o666, 0o640],
  ['u=rwX,g=rX,o=', 0o777, 0o750],
  ['g=u,o+r', 0o600, 0o664],
  ['+w', 0o444, 0o644],
  ['a+w', 0o444, 0o666],
  ['u+s,+t', 0o755, 0o5755],
  ['u=rw', 0o4755, 0o655],
  ['u=rw-w+x', 0, 0o500],
];
for (const [wanted, before, after] of cases) {
  test(`mode ${wanted} turns ${formatMode(before)} into ${formatMode(after)}`, () =>
    assert.equal(onFile(wanted, before), after));
}

for (const wanted of ['0899', 'u=q', 'rw', 'z+r']) {
  test(`mode ${wanted} is refused`, () => assert.throws(() => onFile(wanted, 0), /octal or symbolic/));
}

test('a printed mode reads back as itself', () => {
  const mode = fc.integer({ min: 0, max: 0o7777 });
  fc.assert(
    fc.property(mode, mode, (wanted, before) => onFile(formatMode(wanted), before) === wanted),
    { seed: 1 },
  );
});
