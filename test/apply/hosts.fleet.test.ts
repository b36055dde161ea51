import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { droverBin, localStack, project, start } from '../support/cli.ts';
import { eyamlConfig, eyamlKey } from '../support/eyaml.ts';
import { fleetTool, startFleet } from '../support/fleet.ts';

const fleet = await startFleet('applyhosts', { hosts: 3, systemd: true });
after(() => fleet.stop());

const apply = [
  'apply',
  'site.pp',
  '-i',
  fleet.inventory,
  '--become',
  '--modulepath',
  'modules',
  '--detailed-exitcodes',
];

function copyOf(folder) {
  const made = project({}, { fleet });
  cpSync(fileURLToPath(new URL(folder, import.meta.url)), made.cwd, { recursive: true, verbatimSymlinks: true });
  return { ...made, read: (name) => readFileSync(join(made.cwd, name), 'utf8') };
}

describe('on a host each', { concurrency: true }, () => {
  for (const [place, host, stack] of [
    ['embedded', 'h1', undefined],
    ['on a stack', 'h2', []],
  ]) {
    test(`a web server is set up, and a second run changes nothing: ${place}`, async () => {
      const { drover, read } = copyOf('../catalogs/web-server');
      for (const expected of [2, 0]) {
        const { status, stdout, stderr } = await drover([...apply, '--limit', host], { stack });
        assert.equal(status, expected, stdout + stderr);
        assert.equal(await fleet.shell(host, `(${read('check.sh')}) || :`), '26 passed, 0 failed\n');
      }
    });
  }

  // expected.txt is what state.sh prints after Puppet 7.23 has applied the manifest.
  test('every type leaves the host as Puppet does, and --noop leaves it alone', async () => {
    const { drover, read } = copyOf('fixtures/types');
    const state = () => fleet.shell('h3', `(${read('state.sh')}) 2>/dev/null || :`);
    await fleet.shell('h3', read('before.sh'));
    const before = await state();
    const trial = await drover([...apply, '--limit', 'h3', '--noop']);
    assert.match(trial.stdout, /^changed: .*User\[alice\]/m);
    assert.equal(await state(), before);

    const { status, stdout } = await drover([...apply, '--limit', 'h3']);
    const failed = [...stdout.matchAll(/^failed: \[h3\] \(item=(.*?\])/gm)].map(([, resource]) => resource);
    assert.deepEqual(
      failed,
      [
        'File[/t/needsforce]',
        'File[/t/invalid]',
        'File[/t/no/parent]',
        'File_line[many]',
        'User[noshell]',
        'Exec[slow]',
      ],
      stdout,
    );
    assert.equal(status, 6);
    assert.equal(await state(), read('expected.txt'));
    const again = await drover([...apply, '--limit', 'h3']);
    assert.deepEqual(again.stdout.match(/^changed: \[h3\] => \(item=(?!Exec).*/gm), [
      'changed: [h3] => (item=File[/t/held]: created (noop))',
    ]);
  });
});

describe('on one host', { concurrency: true }, () => {
  test('a catalog outlives its executors, and each command and refresh runs once', async () => {
    const manifest = `Exec { path => '/bin' }
    file { ['/root/a', '/root/b', '/root/c']: content => 'x' }
    exec { ['one', 'two', 'three'].map |$word| { "echo \${word} >>/root/handed; sleep 4" }: }
    ~> exec { 'echo refreshed >>/root/handed': refreshonly => true }`;
    const { drover } = project({ 'site.pp': manifest, 'modules/none': '' }, { fleet });
    const { status, stdout, stderr } = await drover([...apply, '--limit', 'h1'], { stack: ['--timeout', '8'] });
    assert.equal(status, 2, stdout + stderr);
    assert.equal(await fleet.shell('h1', 'cat /root/handed'), 'one\ntwo\nthree\nrefreshed\n');
    assert.deepEqual([stdout.match(/item=File/g).length, stdout.match(/item=Exec/g).length], [3, 4]);
  });

  test('resources that share a request keep their dependencies, order and refreshes', async () => {
    await fleet.shell('h2', 'mkdir /root/j && echo old >/root/j/text');
    // Only the host can tell that nothing can be made in /proc.
    const manifest = `File { content => 'x' }
    class broken { file { ['/root/j/a', '/proc/one', '/root/j/b']: } }
    class later { file { '/root/j/through-class': } }
    include broken, later
    Class['broken'] -> Class['later']
    file { '/proc/two': } -> file { '/root/j/direct': }
    file { ['/root/j/c', '/root/j/d']: } ~> exec { '/bin/ls /root/j >/root/seen': refreshonly => true }
    file { ['/root/j/e', '/root/j/f']: }
    ['1', '2', '3'].each |$n| { file_line { $n: path => '/root/j/text', line => $n } }
    ['1', '2', '3'].each |$n| { host { "j\${n}": ip => "192.0.2.\${n}" } }
    ['1', '2', '3'].each |$n| { ssh_authorized_key { "j\${n}": user => nobody, target => '/root/j/keys', type => rsa, key => "AAA\${n}" } }`;
    const { drover } = project({ 'site.pp': manifest, 'modules/none': '' }, { fleet });
    const { stdout } = await drover([...apply, '--limit', 'h2']);
    const told = [...stdout.matchAll(/^(\w+): \[h2\].*?item=\w+\[(?:.*?\/)?([\w-]+)\]/gm)];
    assert.equal(
      told.map(([, status, name]) => (status === 'changed' ? name : `${status}:${name}`)).join(' '),
      'a failed:one b skipping:through-class failed:two skipping:direct c d seen e f 1 2 3 j1 j2 j3 j1 j2 j3',
      stdout,
    );
    const words = async (command) => (await fleet.shell('h2', command)).trim().split('\n').join(' ');
    assert.equal(await words('cat /root/seen'), 'a b c d text');
    assert.equal(await words('ls /root/j'), 'a b c d e f keys text');
    assert.equal(await words('cat /root/j/text'), 'old 1 2 3');
    assert.equal(await words("cat /etc/hosts /root/j/keys | grep -o 'j.$'"), 'j1 j2 j3 j1 j2 j3');
  });

  test('external facts and puppet_facts reach the manifest', async () => {
    await fleet.shell(
      'h1',
      `mkdir -p /etc/facter/facts.d && cd /etc/facter/facts.d && printf 'Role=web\\r\\nrack=1\\n' >a.txt &&
    echo '{"ports": [80]}' >b.json && printf '#!/bin/sh\\necho zone=east' >c && chmod +x c`,
    );
    const manifest =
      "notify { \"${role} ${rack} ${ports[0] + 1} ${zone} ${osfamily} ${facts['os']['release']['major']}\": }";
    const { drover } = project({ 'site.pp': manifest, 'modules/none': '' }, { fleet });
    const { stdout } = await drover([...apply, '--limit', 'h1', '-e', '{"puppet_facts": {"rack": 2}}']);
    assert.match(stdout, /Notify\[web 2 81 east Debian 12\]/);
  });
});

describe('exports', { concurrency: true }, () => {
  test('three hosts on three executors collect what all export in one run', async () => {
    const { drover } = copyOf('../../examples/puppet');
    const { status, stdout, stderr } = await drover(apply, { stack: ['--hosts-per-executor', '1'] });
    assert.equal(status, 2, stdout + stderr);
    for (const host of ['h1', 'h2', 'h3']) {
      const lines = await fleet.shell(host, "grep '\\.cluster' /etc/hosts | sort");
      assert.equal(lines, '10.1.1.2\th1.cluster\n10.1.1.3\th2.cluster\n10.1.1.4\th3.cluster\n');
    }
  });

  test('a stack keeps exports between runs until their node is forgotten', async () => {
    const { cwd, home } = project({ 'site.pp': '@@notify { $hostname: } Notify <<| |>>', 'modules/none': '' });
    const script = `set -e; node=$1 drover=$2; shift 2; run() { "$node" "$drover" "$@"; }
    run "$@" >/dev/null || :; run catalog --forget h2; run "$@" --limit h1`;
    const command = [fleetTool, 'run', fleet.name, localStack, 'sh', '-c', script, 'sh', process.execPath, droverBin];
    const { stdout, stderr } = await start([...command, ...apply], { cwd, env: { ...process.env, HOME: home } }).ended;
    assert.deepEqual(stdout.match(/(?<=item=)Notify\[\w+\]/g), ['Notify[h1]', 'Notify[h3]'], stdout + stderr);
  });
});

test("Ruby, eyaml and deferred calls work on both back ends, and one host's trap spares the others", async () => {
  const { pem, encrypt } = eyamlKey();
  const files = {
    'site.pp': `if $hostname == h3 { inline_template('<% def f = [1].each { f }; f %>') }
      $password = lookup('password')
      file { '/var/tmp/rendered': content => template('a/t.erb') }
      file { '/var/tmp/deferred': content => Deferred('a::read', ['/var/tmp/given']) }
      notify { said: message => "it is \${password}" }`,
    'modules/a/templates/t.erb': '<%= @hostname %> <%= @password %>',
    'modules/a/lib/puppet/functions/a/read.rb': `Puppet::Functions.create_function(:'a::read') do
      def read(folder)
        before = [*Dir.children(folder), File.read("#{folder}/name"), File.exist?("#{folder}/log")]
        system("echo once >>#{folder}/log; exit 3")
        [*before, $?.exitstatus, Open3.capture2('tr', 'a-z', 'A-Z', stdin_data: File.read("#{folder}/log"))[0]].join(' ')
      end
    end`,
    'hiera.yaml': eyamlConfig(),
    'keys/private.pem': pem,
    'data/common.eyaml': `password: ${await encrypt('open-sesame')}`,
  };
  const script = `drover() { '${process.execPath}' '${droverBin}' "$@"; }
    drover "$@" >run.log; echo "exit $?"; grep '^fatal' run.log; drover watch | grep 'it is'`;
  for (const stack of [undefined, []]) {
    const prepare =
      'rm -rf /var/tmp/rendered /var/tmp/deferred /var/tmp/given; mkdir -p /var/tmp/given; printf %s "$(hostname)" >/var/tmp/given/name';
    await Promise.all(['h1', 'h2'].map((host) => fleet.shell(host, prepare)));
    const { stdout, stderr } = await project(files, { fleet }).run(['sh', '-c', script, 'sh', ...apply], { stack })
      .ended;
    assert.match(stdout, /^exit 1\nfatal: \[h3\].*site.pp:1:.*broke down.*\n.*it is \*{8}/, stdout + stderr);
    assert.doesNotMatch(stdout, /open-sesame/);
    for (const host of ['h1', 'h2']) {
      const written = await fleet.shell(host, 'cat /var/tmp/rendered; echo; cat /var/tmp/deferred');
      assert.equal(written, `${host} open-sesame\nname ${host} false 3 ONCE\n`);
    }
  }
});
