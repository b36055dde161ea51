import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { parse } from 'smol-toml';
import { linkedProject } from './support.ts';

const hosts = '[web]\na port=80\nb\n[db]\nb ratio=0.5\n[all:vars]\nansible_connection=local\n';

// The patterns with which these tools read the version.
const probes = {
  packer: { name: 'ansible-playbook', pattern: /\w (\d+\.\d+[.\d+]*)/ },
  vagrant: { name: 'ansible', pattern: /^ansible\s+\D*(\d+\.[\d.]+)/ },
  molecule: { name: 'ansible', pattern: /^ansible \[(?:core|base) ([^\]]+)\]/ },
};

test('--version is in the form that other tools read, with or without an Ansible', async () => {
  const { tool, links } = linkedProject({});
  const alone = { PATH: links };
  for (const { name, pattern } of Object.values(probes)) {
    const { stdout } = await tool(name, ['--version']);
    assert.match(pattern.exec(stdout)[1], /^2\.20\.\d+$/);
    assert.match(stdout, /^ {2}drover version = \d/m);
    assert.equal(pattern.exec((await tool(name, ['-v', '--version'], alone)).stdout)[1], '2.20.3');
  }
});

test("ansible-playbook takes shortened flags, and finds Ansible's modules and filters further along the PATH", async () => {
  const { tool } = linkedProject({
    hosts,
    'play.yml': `
- hosts: all
  gather_facts: false
  tasks:
    - {community.general.python_requirements_info: , tags: one, vars: {ansible_python_interpreter: "{{ ansible_playbook_python }}"}}
    - {debug: {msg: "{{ word }} {{ [1, 1] | community.general.counter }}"}, tags: one}
    - fail:
`,
  });
  const flags = ['-i=hosts', '--extra-var', 'word=--lim', '--tag=one', '--lim', 'a', 'play.yml'];
  const { status, stdout } = await tool('ansible-playbook', flags);
  assert.equal(status, 0, stdout);
  assert.match(stdout, /"msg": "--lim \{1: 2\}"/);
  assert.match(stdout, /RECAP.*\na +: ok=2 .*\n\n$/);
  assert.equal((await tool('ansible-playbook', ['--syntax', 'play.yml'])).stdout.trim(), 'playbook: play.yml');
  assert.equal((await tool('ansible-playbook', ['--list', 'play.yml'])).status, 2);
  assert.match((await tool('ansible-playbook', ['--help'])).stdout, /^Usage: ansible-playbook /);
});

test('ansible, ansible-inventory and ansible-vault are those commands', async () => {
  const { tool, cwd } = linkedProject({ hosts, password: 'example\n', 'note.txt': 'kept\n' });
  assert.match((await tool('ansible', ['db', '-i', 'hosts', '-a', 'echo hi', '-t', 'out'])).stdout, /^b \| CHANGED/);
  assert.equal(JSON.parse(readFileSync(join(cwd, 'out/b'), 'utf8')).stdout, 'hi');

  const { stdout } = await tool('ansible-inventory', ['-i', 'hosts', '--list', '--toml', '--export', '--flush-cache']);
  assert.deepEqual(JSON.parse(JSON.stringify(parse(stdout))), {
    all: { vars: { ansible_connection: 'local' } },
    web: { hosts: { a: { port: 80 }, b: { ratio: 0.5 } } },
    db: { hosts: { b: {} } },
  });

  await tool('ansible-vault', ['encrypt', '--vault-password-f', 'password', 'note.txt']);
  assert.match(readFileSync(join(cwd, 'note.txt'), 'utf8'), /^\$ANSIBLE_VAULT/);
  assert.equal((await tool('ansible-vault', ['view', '--vault-pass-file=password', 'note.txt'])).stdout, 'kept\n');
});
