import assert from 'node:assert/strict';
import { chmodSync } from 'node:fs';
import { test } from 'node:test';
import { loadSettings } from '../../shared/config/load.ts';
import { folderWith } from '../inventory/support.ts';

function load(files, env = {}, prepare = () => {}) {
  const cwd = folderWith(files);
  prepare(cwd);
  const warnings = [];
  const settings = loadSettings({ cwd, env: { HOME: `${cwd}/home`, ...env } }, (message) => warnings.push(message));
  return { cwd, settings, warnings };
}

const cases = [
  ['[defaults]\nForks: 7 ; note', {}, { forks: 7 }],
  ['\ufeff[defaults]\r\n  remote_user = "bob"\r\n  timeout=3\r\n', {}, { remoteUser: 'bob', timeout: 3 }],
  ['[defaults]\nforks = 7', { ANSIBLE_FORKS: '9' }, { forks: 9 }],
  ['[DEFAULT]\nbecome = yes\n[privilege_escalation]', {}, { become: true, forks: undefined }],
  ['[tags]\nrun = a,\n  b', {}, { runTags: ['a', 'b'] }],
  ['[defaults]\ntimeout = 1\n[ssh_connection]\ntimeout = 2\npipelining = on', {}, { timeout: 2 }],
  [
    '[ssh_connection]\nssh_args = -o ControlPath=%(directory)s/%%h',
    {},
    { sshArgs: '-o ControlPath=%(directory)s/%%h' },
  ],
  ['[defaults]\nstrategy = mitogen_free', {}, { strategy: 'free' }],
  ['[defaults]\nstrategy = serverscom.mitogen.mitogen_linear', {}, { strategy: 'linear' }],
  [
    '[defaults]\nasync_dir = /jobs\nno_target_syslog = yes\n[ssh_connection]\nusetty = no',
    {},
    { asyncDir: '/jobs', noTargetSyslog: true, sshUseTty: false },
  ],
  ['[defaults]\nyaml_valid_extensions = .json, .yaml, .yml\nforks =\n\n  3', {}, { forks: 3 }],
  ['[url_lookup]\nagent = ours', {}, { urlLookup: new Map([['agent', 'ours']]) }],
  ['[defaults]\nhome = /opt/a', {}, { library: ['/opt/a/plugins/modules', '/usr/share/ansible/plugins/modules'] }],
];
for (const [text, env, expected] of cases) {
  test(`reads ${JSON.stringify(text)}`, () => {
    const { settings } = load({ 'ansible.cfg': text }, env);
    assert.deepEqual(Object.fromEntries(Object.keys(expected).map((name) => [name, settings[name]])), expected);
  });
}

for (const [text, env, message] of [
  ['forks = 1', {}, /cfg:1:1: .*no section/],
  ['[defaults]\nforks = 1\nforks = 2', {}, /cfg:3:1: .*twice/],
  ['[defaults]\nforks = 5 # five', {}, /cfg:2:1: forks: .*starts with ";"/s],
  ['[defaults]\nstrategy = debug', {}, /strategy: "debug" is not supported/],
  ['[defaults]\nrun_vars_plugins = start', {}, /run_vars_plugins: Drover does not/],
  ['[inventory_plugin_yaml]\nyaml_valid_extensions = .inv', {}, /yaml_valid_extensions: Drover does not/],
  ['[connection]\nssh_agent = /run/agent', {}, /ssh_agent: .*SSH_AUTH_SOCK/s],
  ['', { ANSIBLE_SUDO_PASS: 'hunter2' }, /^ANSIBLE_SUDO_PASS: (?!.*hunter2)/s],
]) {
  test(`refuses ${text || Object.keys(env)}`, () => {
    assert.throws(
      () => load({ 'ansible.cfg': text }, env),
      (error) => message.test(error.describe()),
    );
  });
}

test('paths start from the file, or from the current folder in a variable', () => {
  const env = { ANSIBLE_CONFIG: 'etc', ANSIBLE_INVENTORY: 'a,b', X: '/x' };
  const { cwd, settings } = load(
    { 'etc/ansible.cfg': '[defaults]\nroles_path = r:~/s:$X/t', 'ansible.cfg': 'broken' },
    env,
  );
  assert.deepEqual(settings.rolesPath, [`${cwd}/etc/r`, `${cwd}/home/s`, '/x/t']);
  assert.deepEqual(settings.inventory, [`${cwd}/a`, `${cwd}/b`]);
  assert.deepEqual(
    [settings.raw.get('DEFAULT_ROLES_PATH'), settings.raw.get('DEFAULT_FORKS')],
    [settings.rolesPath, 5],
  );
});

test('a file in a folder that anyone can write is passed over', () => {
  const files = { 'ansible.cfg': '[defaults]\nforks = 1', 'home/.ansible.cfg': '[defaults]\nforks = 2' };
  const { settings, warnings } = load(files, {}, (cwd) => chmodSync(cwd, 0o777));
  assert.equal(settings.forks, 2);
  assert.match(warnings.join(), /is ignored/);
});

test('retry files are warned of only when they are asked for', () => {
  const warningsFor = (value) => load({ 'ansible.cfg': `[defaults]\nretry_files_enabled = ${value}` }).warnings;
  assert.deepEqual(warningsFor('False'), []);
  assert.match(warningsFor('True').join(), /no retry files/);
});

test('a limit on open files for modules gives a warning, and stops no run', () => {
  const warningsFor = (limit) => load({}, { ANSIBLE_PYTHON_MODULE_RLIMIT_NOFILE: limit }).warnings;
  assert.deepEqual(warningsFor('0'), []);
  assert.match(warningsFor('1024').join(), /RLIMIT_NOFILE: .*limit on open files/);
});

test('a word that is no boolean is false, with a warning', () => {
  const { settings, warnings } = load({ 'ansible.cfg': '[privilege_escalation]\nbecome = True # always' });
  assert.equal(settings.become, false);
  assert.match(warnings.join(), /cfg:2:1: become: .*counts as false/);
});

test("a configured folder may hold Mitogen's strategies, but none in place of Ansible's own", () => {
  const files = { 'ansible.cfg': '[defaults]\nstrategy_plugins = lib', 'lib/mitogen_linear.py': '' };
  assert.deepEqual(load(files).warnings, []);
  assert.throws(() => load({ ...files, 'lib/linear.py': '' }), /strategy_plugins: .*lib\/linear\.py replaces/);
});
