import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { after, before, test } from 'node:test';
import { project } from '../../support/cli.ts';
import { startFleet } from '../../support/fleet.ts';
import { comparable, recordingOf, resultsIn, tasksOf, writeProject } from './fields.ts';

// The recordings are the results of ansible-core 2.20.3. With RECORD=1, the `ansible-playbook` on the PATH makes new ones.

let fleet;
before(async () => {
  fleet = await startFleet('fields', { hosts: 2, systemd: true });
});
after(() => fleet?.stop());

for (const [part, host] of Object.entries({ files: 'h1', system: 'h2' })) {
  test(`every field that the tasks in ${part}.yml return is Ansible's`, async () => {
    const { cwd, drover, run } = project({}, { fleet });
    const recording = new URL(`../fixtures/${part}-fields.jsonl`, import.meta.url);
    writeProject(cwd, part, host);
    const words = ['-i', fleet.inventory, 'play.yml'];
    const { status, stdout } = await (process.env.RECORD
      ? run(['ansible-playbook', ...words], { env: { ANSIBLE_PIPELINING: '1' } }).ended
      : drover(['playbook', ...words]));
    assert.equal(status, 0, stdout);
    const results = resultsIn(cwd, part);
    if (process.env.RECORD) writeFileSync(recording, recordingOf(results, part));
    const recorded = new Map(
      readFileSync(recording, 'utf8')
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line)),
    );
    const compared = (of) =>
      Object.fromEntries(tasksOf(part).map(([name, , differs]) => [name, comparable(of(name), differs)]));
    assert.deepEqual(
      compared((name) => results[name]),
      compared((name) => recorded.get(name)),
    );
  });
}
