import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { editJobs } from '../../shared/catalog/apply/types/cron.ts';
import { editHosts } from '../../shared/catalog/apply/types/host.ts';
import { editKeys } from '../../shared/catalog/apply/types/ssh-authorized-key.ts';

const job = { name: 'j', isPresent: true, command: 'run', times: ['5', undefined, undefined, undefined, undefined] };

for (const [title, before, wanted, after] of [
  ['adds a job', '', job, '# Puppet Name: j\n5 * * * * run\n'],
  ['leaves a job that is only spaced otherwise', '# Puppet Name: j\n5  * * * *\trun\n', job, undefined],
  ['adopts the same job without a mark', '5 * * * * run\n', job, undefined],
  [
    "does not adopt another resource's job",
    '# Puppet Name: k\n5 * * * * run\n',
    { ...job, isPresent: false },
    undefined,
  ],
  ['keeps what is not given', '# Puppet Name: j\nA=b\n1 2 * * * old\n', job, '# Puppet Name: j\nA=b\n5 2 * * * run\n'],
  [
    'spares the job after a lone mark',
    '# Puppet Name: j\n# Puppet Name: k\n@daily k\n',
    { ...job, isPresent: false },
    '# Puppet Name: k\n@daily k\n',
  ],
]) {
  test(`cron ${title}`, () => assert.equal(editJobs(before, wanted)?.text, after));
}

const byHand = 'no-pty ssh-rsa AAAA by hand\n';

for (const [title, before, line, after] of [
  ['is added beside the same key of another name', byHand, 'ssh-rsa AAAA k', `${byHand}ssh-rsa AAAA k\n`],
  ['is removed without the same key of another name', `ssh-rsa AAAA k\n${byHand}`, undefined, byHand],
  ['is replaced in its place', `ssh-rsa OLD k\n${byHand}`, 'ssh-rsa NEW k', `ssh-rsa NEW k\n${byHand}`],
  ['is the last of its name', 'ssh-rsa ONE k\nssh-rsa TWO k\n', 'ssh-rsa NEW k', 'ssh-rsa ONE k\nssh-rsa NEW k\n'],
  ['stays if it is only spaced otherwise', `ssh-rsa  AAAA\tk\n${byHand}`, 'ssh-rsa AAAA k', undefined],
]) {
  test(`an authorized key ${title}`, () => assert.equal(editKeys(before, 'k', line)?.text, after));
}

test('a host with two kinds of address keeps both', () => {
  const text = '127.0.0.1 localhost\n::1 localhost ip6\n';
  assert.equal(editHosts(text, { name: 'localhost', isPresent: true, ip: '::1' }), undefined);
});

test('of several lines for a host, the last with that kind of address is managed', () => {
  const edited = (wanted) =>
    editHosts('10.0.0.1 db\n10.0.0.2 db\n::2 db\n', { name: 'db', isPresent: true, ...wanted });
  assert.equal(edited({ ip: '10.0.0.1' })?.text, '10.0.0.1 db\n10.0.0.1\tdb\n::2 db\n');
  assert.equal(edited({ ip: '10.0.0.3' })?.text, '10.0.0.1 db\n10.0.0.3\tdb\n::2 db\n');
  assert.equal(edited({ aliases: ['a'] })?.text, '10.0.0.1 db\n10.0.0.2 db\n::2\tdb\ta\n');
});

test('a second edit of the hosts file changes nothing', () => {
  const word = fc.constantFrom('a', 'b', 'c.d');
  const line = fc.array(fc.oneof(word, fc.constantFrom('10.0.0.1', '#', '\t', '\r'))).map((words) => words.join(' '));
  const entry = fc.record({
    name: word,
    isPresent: fc.boolean(),
    ip: fc.ipV4(),
    aliases: fc.array(word),
    comment: word,
  });
  const property = fc.property(fc.array(line), entry, (lines, wanted) => {
    const before = lines.join('\n');
    assert.equal(editHosts(editHosts(before, wanted)?.text ?? before, wanted), undefined);
  });
  fc.assert(property, { seed: 7 });
});
