import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { hostname, tmpdir, totalmem } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { distribution } from '../../shared/modules/facts/distribution.ts';
import { hardware } from '../../shared/modules/facts/hardware.ts';
import { network } from '../../shared/modules/facts/network.ts';
import { dateTime } from '../../shared/modules/facts/platform.ts';
import { collectFacts, gatherFacts } from '../../shared/modules/facts/setup.ts';
import { selectCollectors } from '../../shared/modules/facts/subsets.ts';
import { readingFor, Survey } from '../../shared/modules/facts/survey.ts';
import { dns, selinux } from '../../shared/modules/facts/system.ts';
import { virtual } from '../../shared/modules/facts/virtual.ts';
import { sh } from '../../shared/transport/script.ts';
import { toDict } from '../../shared/values/plain.ts';
import { localTarget } from '../support/local-target.ts';
import { moduleContext, runModule, toLiteral } from '../support/module-context.ts';

function collect(collector, sections) {
  return toLiteral(toDict(collector.collect(new Survey(new Map(Object.entries(sections))), {}, () => {})));
}
const prefixed = (prefix, entries) =>
  Object.fromEntries(Object.entries(entries).map(([name, value]) => [prefix + name, value]));

// The facts are what ansible-core 2.20.3 gives for these files.
const systems = JSON.parse(readFileSync(new URL('fixtures/distributions.json', import.meta.url), 'utf8'));
for (const [name, { etc, facts }] of Object.entries(systems)) {
  test(`the distribution facts of ${name}`, () => {
    assert.deepEqual(prefixed('ansible_', collect(distribution, prefixed('/etc/', etc))), facts);
  });
}

test('an interface has what ethtool tells of it', () => {
  const { eth0 } = collect(network, {
    ip: '/sbin/ip',
    '/sys/class/net/eth0/mtu': '1500',
    '/sys/class/net/eth0 -k': 'Features for eth0:\nrx-checksumming: on [fixed]\n\ttx-checksum-ipv4: off',
    '/sys/class/net/eth0 -T': 'Capabilities:\n\tsoftware-receive (SOF_TIMESTAMPING_RX_SOFTWARE)\nPTP Hardware Clock: 0',
  });
  assert.deepEqual(eth0.features, { rx_checksumming: 'on [fixed]', tx_checksum_ipv4: 'off' });
  assert.deepEqual([eth0.timestamping, eth0.hw_timestamp_filters, eth0.phc_index], [['rx_software'], [], 0]);
});

test('the network of a host with a gateway, a second address and an alias', () => {
  const facts = collect(network, {
    ip: '/sbin/ip',
    ...prefixed('/sys/class/net/br-lan/', {
      mtu: '9001',
      type: '1',
      address: '02:00:00:00:00:01',
      operstate: 'up',
      flags: '0x1103',
    }),
    ip4: [
      '2: br-lan    inet 192.0.2.130/25 brd 192.0.2.255 scope global dynamic br-lan\\       valid_lft 10sec',
      '2: br-lan    inet 192.0.2.131/25 scope global secondary br-lan\\       valid_lft forever',
      '2: br-lan    inet 198.51.100.1 peer 198.51.100.2/32 scope global br-lan:1\\       valid_lft forever',
      'local 192.0.2.130 dev br-lan proto kernel scope host src 192.0.2.130',
      'broadcast 192.0.2.255 dev br-lan proto kernel scope link src 192.0.2.130',
      '8.8.8.8 via 192.0.2.129 dev br-lan src 192.0.2.130 uid 0 \\    cache',
    ].join('\n'),
  });
  const ipv4 = {
    address: '192.0.2.130',
    broadcast: '192.0.2.255',
    netmask: '255.255.255.128',
    network: '192.0.2.128',
    prefix: '25',
  };
  const link = { macaddress: '02:00:00:00:00:01', mtu: 9001, type: 'ether' };
  assert.deepEqual(facts.default_ipv4, {
    ...ipv4,
    ...link,
    gateway: '192.0.2.129',
    interface: 'br-lan',
    alias: 'br-lan',
  });
  assert.deepEqual(
    [facts.br_lan.ipv4, facts.br_lan.ipv4_secondaries[0].address, facts.br_lan.promisc],
    [ipv4, '192.0.2.131', true],
  );
  assert.deepEqual([facts.br_lan_1.ipv4.netmask, facts.default_ipv6], ['255.255.255.255', {}]);
  assert.deepEqual(facts.locally_reachable_ips, { ipv4: ['192.0.2.130'], ipv6: [] });
});

test('a disk, its partition and its mount', () => {
  const { devices, mounts } = collect(hardware, {
    links: 'lrwxrwxrwx 1 root root 15 Jan  2 08:00 /dev/disk/by-uuid/ab-12 -> ../../nvme0n1p1',
    ...prefixed('/sys/block/nvme0n1/', { size: '16777216', 'nvme0n1p1/start': '2048', 'nvme0n1p1/size': '1024' }),
    '/proc/mounts': 'proc /proc proc rw 0 0\n/dev/nvme0n1p1 /my\\040data xfs rw 0 0',
    sizes: '4096 100 25 10 4 /my data',
  });
  const { size, uuid, start } = devices.nvme0n1.partitions.nvme0n1p1;
  assert.deepEqual([devices.nvme0n1.size, size, uuid, start], ['8.00 GB', '512.00 KB', 'ab-12', '2048']);
  assert.deepEqual(
    mounts.map((one) => [one.mount, one.uuid, one.size_available, one.inode_used]),
    [['/my data', 'ab-12', 102400, 6]],
  );
});

const cases = [
  [
    'EC2',
    virtual,
    { '/sys/devices/virtual/dmi/id/sys_vendor': 'Amazon EC2' },
    (facts) => [facts.virtualization_type, facts.virtualization_role],
    ['kvm', 'guest'],
  ],
  ['Docker', virtual, { paths: '/.dockerenv' }, (facts) => facts.virtualization_tech_guest, ['docker', 'container']],
  [
    'resolv.conf',
    dns,
    { '/etc/resolv.conf': '# x\nnameserver 192.0.2.1\nsearch a b\noptions ndots:5 edns0' },
    (facts) => facts.dns,
    { nameservers: ['192.0.2.1'], search: ['a', 'b'], options: { ndots: '5', edns0: true } },
  ],
  [
    'SELinux',
    selinux,
    {
      paths: '/lib64/libselinux.so.1',
      '/sys/fs/selinux/enforce': '0',
      '/sys/fs/selinux/policyvers': '33',
      '/etc/selinux/config': 'SELINUX=enforcing',
    },
    (facts) => facts.selinux,
    { status: 'enabled', policyvers: 33, config_mode: 'enforcing', mode: 'permissive', type: 'targeted' },
  ],
  [
    'a zone west of UTC',
    dateTime,
    { date: '-0330 NST 1798765200 000001000\n-0330 NST\n-0230 NDT' },
    ({ date_time: now }) => [now.date, now.time, now.iso8601_micro, now.tz_dst],
    ['2026-12-31', '21:30:00', '2027-01-01T01:00:00.000001Z', 'NDT'],
  ],
];
for (const [title, collector, sections, select, wanted] of cases) {
  test(`the facts of ${title}`, () => assert.deepEqual(select(collect(collector, sections)), wanted));
}

test('setup reads this machine in one request', async (t) => {
  const tricky = 'a\n==> uname <==\nb';
  const local = await localTarget({ environment: new Map(Object.entries({ TRICKY: tricky, LC_ALL: 'POSIX' })) });
  const folder = mkdtempSync(join(tmpdir(), 'drover-facts-'));
  t.after(() => local.close().then(() => rmSync(folder, { recursive: true })));
  writeFileSync(join(folder, 'site.fact'), '[Release]\r\nChannel = stable\r\n');
  writeFileSync(join(folder, 'run.fact'), `#!/bin/sh\necho '{"locale": "'$LC_ALL'"}'`, { mode: 0o755 });
  writeFileSync(join(folder, 'bad.fact'), 'neither');
  const [requests, warnings] = [[], []];
  const target = { read: (script) => requests.push(script) && local.target.read(script) };
  const gather = async (args) =>
    (await runModule('setup', args, { target, warnings, variables: { ansible_python_interpreter: '/no/python' } }))
      .ansible_facts;

  const facts = await gather({ fact_path: folder });
  assert.equal(requests.length, 1);
  assert.deepEqual(
    [facts.ansible_nodename, facts.ansible_env.TRICKY, facts.ansible_python],
    [hostname(), tricky, undefined],
  );
  assert.equal(facts.ansible_memtotal_mb, Math.floor(totalmem() / 2 ** 20));
  assert.deepEqual(facts.ansible_local, {
    site: { Release: { channel: 'stable' } },
    run: { locale: 'POSIX' },
    bad: warnings[0],
  });
  assert.deepEqual(await gather({ filter: 'system,ansible_real_user_?d' }), {
    ansible_system: 'Linux',
    ansible_real_user_id: process.getuid(),
  });
  assert.deepEqual(Object.keys(await gather({ gather_subset: '!all,!min,dns' })), [
    'ansible_dns',
    'gather_subset',
    'module_setup',
  ]);
  assert.match((await runModule('setup', { gather_subset: 'nope' }, { target })).msg, /^Bad subset 'nope'/);
});

test('gather_facts gives another module every argument but those of setup', async () => {
  const warnings = [];
  const args = {
    colour: 'red',
    fact_path: '/x',
    filter: 'a',
    gather_subset: 'all',
    gather_timeout: 3,
    parallel: false,
  };
  const context = moduleContext({
    warnings,
    variables: { ansible_facts_modules: ['own'] },
    runModule: async (_name, given) => toDict({ ansible_facts: given }),
  });
  const { ansible_facts } = toLiteral(await gatherFacts.run(toDict(args), context));
  assert.deepEqual(ansible_facts, { colour: 'red', fact_path: '/x' });
  assert.deepEqual(warnings, ['Not passing timeout(3) to own', 'Not passing filter(a) to own']);
});

function surveyedBy(shell, { python = '/no/python', PATH = process.env.PATH } = {}) {
  const collectors = selectCollectors(['all']);
  const options = { factPath: '/no/facts', timeoutSeconds: 10, python: sh`set -- ${python}`, now: Date.now() };
  const { script, read } = readingFor(collectors.map((collector) => collector.needs(options)));
  const [program, ...words] = shell.split(' ');
  const stdout = execFileSync(program, [...words, '-c', script.text], {
    env: { ...process.env, PATH },
    maxBuffer: 1 << 26,
  });
  return toLiteral(toDict(collectFacts(collectors, read({ rc: 0, stdout, stderr: Buffer.alloc(0) }), () => {})));
}

test('dash, bash and BusyBox find the same facts', (t) => {
  const applets = mkdtempSync(join(tmpdir(), 'drover-applets-'));
  t.after(() => rmSync(applets, { recursive: true }));
  execFileSync('busybox', ['--install', '-s', applets]);
  const steady = (facts) => [
    ...['lo', 'is_chroot', 'user_dir', 'user_shell', 'locally_reachable_ips', 'processor'].map((name) => facts[name]),
    facts.mounts.find(({ mount }) => mount === '/')?.size_total,
  ];
  const expected = steady(surveyedBy('dash'));
  assert.equal(expected[0].ipv4.address, '127.0.0.1');
  assert.deepEqual(steady(surveyedBy('bash')), expected);
  assert.deepEqual(steady(surveyedBy('busybox sh', { PATH: `${applets}:${process.env.PATH}` })), expected);
});

test("the system's Python is described as it describes itself", () => {
  const asked = surveyedBy('dash', { python: ['env', '/usr/bin/python3'] }).python;
  assert.equal(asked.executable, '/usr/bin/python3');
  assert.deepEqual(surveyedBy('dash', { python: '/usr/bin/python3' }).python, asked);
});
