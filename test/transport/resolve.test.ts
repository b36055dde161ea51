import assert from 'node:assert/strict';
import { test } from 'node:test';
import { defaultSettings } from '../../shared/config/load.ts';
import { resolveConnection } from '../../shared/transport/resolve.ts';

function resolved({ variables = {}, keywords = {}, settings = {}, passwords = {} }) {
  const merged = { ...defaultSettings, ...settings };
  const { connection, become } = resolveConnection('web', (name) => variables[name], keywords, merged, passwords);
  return { ...connection, become: become && Object.values(become).filter(Boolean).join(' ') };
}

const cases = [
  { title: 'the inventory name is the address', expected: { kind: 'ssh', host: 'web', become: undefined } },
  { title: "Ansible's own remote_tmp leaves the journal's place open", expected: { remoteTmp: undefined } },
  {
    title: 'so does its older spelling',
    settings: { remoteTmp: '$HOME/.ansible/tmp' },
    expected: { remoteTmp: undefined },
  },
  { title: 'remote_tmp places the journal', settings: { remoteTmp: '/roomy' }, expected: { remoteTmp: '/roomy' } },
  {
    title: 'a keyword beats a setting',
    keywords: { remoteUser: 'keyword', port: '2200' },
    settings: { remoteUser: 'setting', remotePort: 1 },
    expected: { user: 'keyword', port: 2200 },
  },
  {
    title: 'a variable beats a keyword',
    variables: { ansible_user: 'variable', ansible_become: 'no', ansible_port: 22n },
    keywords: { remoteUser: 'keyword', become: true, port: 1n },
    expected: { user: 'variable', become: undefined, port: 22 },
  },
  {
    title: 'the older names beat the newer',
    variables: { ansible_host: 'new', ansible_ssh_host: 'old', ansible_become_user: 'new', ansible_sudo_user: 'old' },
    keywords: { become: true },
    expected: { host: 'old', become: 'sudo old' },
  },
  {
    title: "su ignores sudo's variables",
    variables: { ansible_become_method: 'ansible.builtin.su', ansible_sudo_pass: 'no', ansible_su_flags: '-' },
    settings: { become: true },
    passwords: { becomePassword: 'asked' },
    expected: { become: 'su root asked -' },
  },
  {
    title: 'a password that is a number becomes text',
    variables: { ansible_password: 1234n },
    passwords: { connectionPassword: 'asked' },
    expected: { password: '1234' },
  },
  {
    title: 'the three lists of arguments are joined',
    variables: { ansible_ssh_common_args: `-o 'ProxyCommand=ssh -W %h:%p b'` },
    settings: { sshArgs: '-C', sshCommonArgs: '-4', sshExtraArgs: '-A' },
    expected: { sshArguments: ['-C', '-o', 'ProxyCommand=ssh -W %h:%p b', '-A'], leadingArguments: 1 },
  },
  { title: 'the local connection', keywords: { connection: 'ansible.builtin.local' }, expected: { kind: 'local' } },
];
for (const { title, expected, ...given } of cases) {
  test(title, () => {
    const actual = resolved(given);
    assert.deepEqual({ ...actual, ...expected }, actual);
  });
}

const refusals = [
  [{ ansible_connection: 'winrm' }, /connection plugin "winrm" is not supported/],
  [{ ansible_become: true, ansible_become_method: 'pbrun' }, /become method "pbrun" is not supported/],
  [{ ansible_become: true, ansible_sudo_chdir: '/' }, /ansible_sudo_chdir is not supported/],
  [{ ansible_connection: 'aws_ssm' }, /needs an instance id, and "web" is none/],
  [{ ansible_connection: 'docker', ansible_host: '--privileged' }, /cannot be the name of a host/],
  [{ ansible_port: 'ssh' }, /port must be a whole number/],
  [{ ansible_become: 'maybe' }, /must be true or false/],
  [{ ansible_user: ['a'] }, /must be text, not a list/],
] as const;
for (const [variables, says] of refusals) {
  test(`refuses ${JSON.stringify(variables)}`, () => assert.throws(() => resolved({ variables }), says));
}
