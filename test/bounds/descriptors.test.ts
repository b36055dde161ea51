import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { localPlay } from './support.ts';

test('300 hosts look up, run commands and transfer files with 256 descriptors', async (t) => {
  const server = createServer((_, response) => setTimeout(() => response.end('ok'), 100)).listen(0, '127.0.0.1');
  t.after(() => server.close());
  await once(server, 'listening');
  const play = localPlay(
    [
      { assert: { that: `lookup('url', 'http://127.0.0.1:${server.address().port}/') == 'ok'` } },
      { assert: { that: "lookup('pipe', 'sleep 0.1; echo ok') == 'ok'" } },
      { command: 'sleep 0.1' },
      { copy: { src: 'large', dest: '{{ playbook_dir }}/{{ inventory_hostname }}' } },
      { fetch: { src: '{{ playbook_dir }}/{{ inventory_hostname }}', dest: 'fetched/', flat: true } },
    ],
    { hosts: 300, files: { large: 'x'.repeat(300_000) } },
  );
  const { status, stdout, stderr } = await play.shell(`ulimit -n 256; drover ${play.args.join(' ')}`);
  assert.equal(status, 0, /fatal.*/.exec(stdout)?.[0] ?? stderr);
  assert.equal(readdirSync(join(play.cwd, 'fetched')).length, 300);
});
