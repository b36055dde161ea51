import assert from 'node:assert/strict';
import { chmodSync, existsSync, readdirSync, readFileSync, readlinkSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { project } from '../support/cli.ts';

const inventory = (hosts) => `${hosts.join('\n')}\n[all:vars]\nansible_connection=local\n`;

/** A project whose manifest touches only its own folder, which it knows as `$here`. */
function site(manifest, hosts = ['a']) {
  const made = project({ hosts: inventory(hosts), other: inventory(hosts) });
  const write = (text) =>
    made.write('site.pp', `$here = '${made.cwd}' Exec { path => '/bin:/usr/bin', cwd => $here }\n${text}`);
  write(manifest);
  return {
    ...made,
    rewrite: write,
    apply: (...flags) => made.drover(['apply', 'site.pp', ...(flags.includes('-i') ? [] : ['-i', 'hosts']), ...flags]),
    read: (name) => (existsSync(join(made.cwd, name)) ? readFileSync(join(made.cwd, name), 'utf8') : undefined),
  };
}

const notices = ({ stdout }, host = 'a') =>
  [...stdout.matchAll(new RegExp(`\\[${host}\\] => \\(item=Notify\\[(.*?)\\]`, 'g'))].map(([, title]) => title);

describe('drover apply', { concurrency: 2 }, () => {
  for (const [cause, manifest, complaint] of [
    [
      'a cycle',
      "notify { 'x': before => Notify['y'] }\nnotify { 'y': before => Notify['x'] }",
      /cycle: Notify\[.\] => Notify\[.\] => .*site.pp:3/,
    ],
    [
      'an unknown parameter',
      "file { '/x': source_permissions => use }",
      /site.pp:2.*source_permissions => 'use' is not supported/,
    ],
    ['a schedule', "notify { 'x': schedule => 'daily' }", /parameter .*schedule.* is not supported/],
    ['a provider', "package { 'x': provider => gem }", /provider => 'gem' is not supported/],
    ['a filebucket', "filebucket { 'x': }", /type .*filebucket.* is not supported/],
    [
      'a schedule on a class',
      "class c {} class { 'c': schedule => 'daily' }",
      /Class\[C\].*schedule.* is not supported/,
    ],
    ['an unqualified command', "exec { 'ls': path => undef }", /not qualified/],
    ['a fault in the code', "fail('no way')", /no way/],
  ]) {
    test(`${cause} applies nothing`, async () => {
      const { apply, read } = site(`${manifest}\nexec { 'touch first': }`);
      const { status, stdout } = await apply('--detailed-exitcodes');
      assert.match(stdout, complaint);
      assert.deepEqual([status, read('first')], [1, undefined]);
    });
  }

  test('--noop shows diffs and refreshes; a real run refreshes once; exit codes tell them apart', async () => {
    const { apply, read, drover } = site(`file { ["\${here}/one", "\${here}/two"]: content => "new\\n" }
      ~> exec { 'echo ran >>log': refreshonly => true }`);
    const trial = await apply('--noop', '--detailed-exitcodes');
    assert.match(trial.stdout, /^\+new$/m);
    assert.match(trial.stdout, /Exec\[echo ran >>log\]: would be refreshed/);
    assert.deepEqual([trial.status, read('one'), read('log')], [0, undefined, undefined]);
    assert.equal((await apply('--detailed-exitcodes')).status, 2);
    assert.equal((await drover(['resume'])).status, 2);
    assert.equal((await apply('--detailed-exitcodes')).status, 0);
    assert.equal(read('log'), 'ran\n');
  });

  test('file_line takes regular expressions as well as their text', async () => {
    const { apply, read, write } = site(`File_line { path => "\${here}/conf" }
      file_line { 'a': line => 'a=/', match => /^a=\\/?/ } file_line { 'c': line => 'c=2', after => /^a=/ }`);
    write('conf', 'a=1\nb=1\n');
    await apply();
    assert.equal(read('conf'), 'a=/\nc=2\nb=1\n');
  });

  test('loglevel hides a change until -v, or makes it a warning, and never hides a failure', async () => {
    const { apply } = site(`notify { 'low': loglevel => info; 'usual': ; 'high': loglevel => err }
      exec { 'false': loglevel => debug }`);
    const run = await apply();
    assert.deepEqual(notices(run), ['usual', 'high']);
    assert.match(run.stdout, /failed: \[a\] \(item=Exec\[false\]/);
    assert.match(run.stderr, /WARNING.*Notify\[high\]: high/);
    assert.deepEqual(notices(await apply('-v')), ['low', 'usual', 'high']);
  });

  test('exec follows the rules of Puppet for what is a failure', async () => {
    const { apply, read } = site(`notify { 'n': } ~> exec {
      'failing': command => 'echo ran >>log; false';
      'lenient': command => 'true', refresh => 'false';
      'builtin': command => 'cd /; true';
      'lost guard': command => 'touch guarded', unless => 'no-such-command', provider => shell;
    }`);
    const { stdout, stderr } = await apply();
    const failed = [...stdout.matchAll(/^failed: \[a\] \(item=Exec\[(.*?)\]/gm)].map(([, title]) => title);
    assert.deepEqual(failed, ['failing', 'builtin', 'lost guard']);
    assert.deepEqual([read('log'), read('guarded')], ['ran\nran\n', undefined]);
    assert.match(stderr, /Exec\[lenient\]: refresh returned 1/);
  });

  test('in a long row of files, one that drifted is put right, and those after it see that', async () => {
    const { apply, read, write } = site(`file { "\${here}/d": ensure => directory; "\${here}/link": target => 'd' }
      Integer[1, 70].each |$n| { file { "\${here}/d/\${n}": content => 'x' } }
      file { "\${here}/link/3": content => 'x' }`);
    await apply();
    write('d/3', 'drifted');
    const { stdout } = await apply();
    assert.deepEqual(stdout.match(/(?<=item=File.*)\w+\/\d+(?=\])/g), ['d/3']);
    assert.deepEqual([read('d/3'), read('d/70')], ['x', 'x']);
  });

  test('a file sees what the resources before it have done', async () => {
    const { apply, read } = site(`file {
        "\${here}/d": ensure => directory;
        "\${here}/link": ensure => link, target => 'd';
        "\${here}/link/f": content => 'one';
        "\${here}/d/f": content => 'two', replace => false;
        "\${here}/d/g": content => 'one';
      }
      exec { 'echo made >d/h': }
      file { "\${here}/d/h": content => 'two', replace => false }`);
    assert.equal((await apply('--detailed-exitcodes')).status, 2);
    assert.deepEqual(['d/f', 'd/g', 'd/h'].map(read), ['one', 'one', 'made\n']);
  });

  for (const [resource, complaint] of [
    ['file { "${here}/d": recurse => true, links => follow, mode => \'0600\' }', /d.up leads in a circle/],
    ['file { "${here}/e": source => "${here}/d", recurse => true, links => follow }', /d.up leads in a circle/],
    [
      'mount { "${here}/e": ensure => mounted, device => a, fstype => none, target => "${here}/tab" }',
      /e does not exist/,
    ],
  ]) {
    test(`fails and changes nothing: ${resource}`, async () => {
      const { apply, write, read, cwd } = site(resource);
      write('d/kept', 'kept');
      symlinkSync('..', join(cwd, 'd/up'));
      assert.match((await apply()).stdout, complaint);
      assert.deepEqual([read('d/kept'), existsSync(join(cwd, 'e'))], ['kept', false]);
    });
  }

  test('a guard that runs out of time keeps its command from running, and is no failure', async () => {
    const { apply, read } =
      site(`exec { default: timeout => 0.3; 'touch one': unless => 'sleep 9'; 'touch two': onlyif => 'sleep 9' }
      -> notify { 'after': }`);
    const run = await apply();
    assert.deepEqual([run.status, notices(run), read('one'), read('two')], [0, ['after'], undefined, undefined]);
    assert.match(run.stderr, /Exec\[touch one\] is not run/);
  });

  test('links => follow descends into a linked folder, and force removes only the link', async () => {
    const { apply, write, read, cwd } = site(`File { recurse => true, links => follow }
      file {
        "\${here}/modes": mode => '0600';
        "\${here}/copy": source => "\${here}/modes";
        "\${here}/purged": purge => true;
        "\${here}/forced": purge => true, force => true, ignore => 'ignored';
      }`);
    for (const name of ['modes', 'purged', 'forced']) {
      for (const file of [`${name}/own`, `${name}-out/in/f`, `${name}-out/ignored`]) write(file, name);
      symlinkSync(`../${name}-out`, join(cwd, name, 'link'));
    }
    assert.equal((await apply('--detailed-exitcodes')).status, 2);
    assert.equal(statSync(join(cwd, 'modes-out/in/f')).mode & 0o777, 0o600);
    const contents = ['copy/link/in/f', 'purged-out/in/f', 'forced-out/in/f'].map(read);
    assert.deepEqual(contents, ['modes', undefined, 'forced']);
    assert.deepEqual([readdirSync(join(cwd, 'purged')), readdirSync(join(cwd, 'forced'))], [['link'], []]);
    assert.equal((await apply('--detailed-exitcodes')).status, 0);
  });

  test('a recursive link is a tree of folders with a link to each file', async () => {
    const { apply, write, cwd } = site(
      'file { "${here}/tree": ensure => link, target => "${here}/d", recurse => true }',
    );
    write('d/in/f', 'x');
    await apply();
    assert.equal(readlinkSync(join(cwd, 'tree/in/f')), join(cwd, 'd/in/f'));
    assert.equal((await apply('--detailed-exitcodes')).status, 0);
  });

  test('past max_files, which counts source and folder apart, only the folder itself is managed', async () => {
    const { apply, write, read, cwd } = site(`File { recurse => true, purge => true, max_files => 1 }
      file { "\${here}/full": mode => '0700'; "\${here}/fits": source => "\${here}/source" }`);
    for (const name of ['full/a', 'full/b', 'fits/old', 'source/new']) write(name, 'x');
    const { status, stderr } = await apply();
    assert.match(stderr, /full holds 2 entries, and max_files is 1/);
    assert.deepEqual([status, statSync(join(cwd, 'full')).mode & 0o777], [0, 0o700]);
    assert.deepEqual(['full/a', 'fits/old', 'fits/new'].map(read), ['x', undefined, 'x']);
  });

  test('replace => false spares a file that appears between the look and the write', async () => {
    const { apply, read } = site(`file { "\${here}/f":
      content => 'ours', replace => false, validate_cmd => "/bin/echo theirs >\${here}/f; : %" }`);
    assert.deepEqual([(await apply('--detailed-exitcodes')).status, read('f')], [0, 'theirs\n']);
  });

  test('validate_cmd finds the new content beside the file, and leaves nothing there', async () => {
    const { apply, read, write, cwd } = site(`File { validate_cmd => '/bin/sh -c "test -e $(dirname %)/$(cat %)"' }
      file { "\${here}/d/good": content => 'included'; "\${here}/d/bad": content => 'missing' }`);
    write('d/included', '');
    assert.deepEqual([(await apply('--detailed-exitcodes')).status, read('d/good')], [6, 'included']);
    assert.deepEqual(readdirSync(join(cwd, 'd')), ['good', 'included']);
  });

  test('--noop only warns of a folder that is in the way', async () => {
    const { apply, write } = site(`exec { 'rm -r d': } -> file { "\${here}/d": ensure => link, target => 'e' }`);
    write('d/f', 'x');
    const { status, stderr } = await apply('--noop');
    assert.equal(status, 0);
    assert.match(stderr, /use 'force'/);
  });

  test('a stack gets the environment that an ENC chooses, with the data that it keeps elsewhere', async () => {
    const { drover, cwd } = project({
      hosts: inventory(['a']),
      'code/bin/enc': '#!/bin/sh\necho ":environment: test"',
      'code/environments/production/manifests/site.pp': 'fail(wrong)',
      'code/environments/broken/hiera.yaml': 'version: 3',
      'code/environments/test/manifests/site.pp': "notify { lookup('word', String, first, 'lost'): }",
      'code/environments/test/hiera.yaml': 'version: 5\ndefaults: { datadir: ../../../../data }',
      '../data/common.yaml': 'word: found',
    });
    chmodSync(join(cwd, 'code/bin/enc'), 0o755);
    const args = ['apply', 'code/environments/production/manifests', '-i', 'hosts', '--enc', 'code/bin/enc'];
    const run = await drover(args, { stack: [] });
    assert.deepEqual(notices(run), ['found'], run.stdout + run.stderr);
  });

  test('a failure skips its dependents, also past a resource that --tags leaves out', async () => {
    const { apply } = site(`exec { 'false': tag => 't' } -> notify { 'between': } -> notify { 'after': tag => 't' }
      notify { 'free': tag => 't' }`);
    const run = await apply('--tags', 't', '--detailed-exitcodes');
    assert.match(run.stdout, /skipping: \[a\] => \(item=Notify\[after\]: its dependency Exec\[false\] has failed/);
    assert.deepEqual([run.status, notices(run)], [6, ['after', 'free']]);
  });

  test('Sensitive values are used, and are neither shown nor stored readable', async () => {
    const { apply, read, home } = site(`$secret = Sensitive('hunter2')
      file { "\${here}/secret": content => $secret }
      @@file { '/exported': content => $secret }
      notify { 'tell': message => $secret }
      exec { 'leak': command => Sensitive('echo hunter2; false') }
      exec { 'missing': command => Sensitive('hunter2 now') }`);
    for (const flags of [['--noop'], ['--diff']]) {
      const { stdout, stderr } = await apply(...flags, '-vvv');
      assert.doesNotMatch(stdout + stderr, /hunter2/);
    }
    assert.equal(read('secret'), 'hunter2');
    const stored = readdirSync(home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    assert.ok(stored.some((entry) => entry.parentPath.includes('catalogs')));
    for (const entry of stored) assert.ok(!readFileSync(join(entry.parentPath, entry.name)).includes('hunter2'));
  });

  test('a filebucket keeps the replaced file under its hash', async () => {
    const { apply, write, home } = site(`file { "\${here}/conf": content => 'new', backup => 'puppet' }`);
    write('conf', 'old');
    await apply();
    const bucket = join(home, '.drover-bucket');
    assert.deepEqual(
      readdirSync(bucket).map((name) => readFileSync(join(bucket, name), 'utf8')),
      ['old'],
    );
  });

  test('exports last until they are forgotten, within their inventory, and --noop leaves them alone', async () => {
    const exporting = (prefix) => `@@notify { "${prefix}\${trusted['certname']}": } Notify <<| |>>`;
    const { apply, drover, rewrite } = site(exporting(''), ['a', 'b', 'c']);
    const seen = async (...flags) => notices(await apply(...flags)).sort();
    assert.deepEqual(await seen(), ['a', 'b', 'c']);
    assert.deepEqual(await seen('-i', 'other', '--limit', 'a,c'), ['a', 'c']);
    rewrite(exporting('new-'));
    assert.deepEqual(await seen('--noop', '--limit', 'a,b'), ['c', 'new-a', 'new-b']);
    assert.deepEqual(await seen('--limit', 'a'), ['b', 'c', 'new-a']);
    assert.match((await drover(['catalog', '--stored', 'b'])).stdout, /"title": "c"/);
    assert.equal((await drover(['catalog', '--forget', 'b'])).status, 0);
    assert.deepEqual(await seen('--limit', 'a'), ['c', 'new-a']);
    assert.match((await drover(['catalog', '--forget', 'c'])).stderr, /--scope/);
    assert.match((await drover(['catalog', '--forget', 'b'])).stderr, /no stored catalog/);
  });

  test('a resource may require one that another host exports in the same first run', async () => {
    const { apply } = site(
      `node 'b' { @@notify { 'from b': } }
      node 'a' { notify { 'own': require => Notify['from b'] } Notify <<| |>> }`,
      ['a', 'b'],
    );
    assert.deepEqual(notices(await apply()), ['from b', 'own']);
  });

  test('catalog --graph draws the relationships, the automatic ones too', async () => {
    const { drover, write } = site("file { ['/a/b', '/a']: } File['/a/b'] ~> service { 'say \"hi\"': }");
    write('facts.json', '{}');
    const { stdout } = await drover(['catalog', 'site.pp', '--node', 'a', '--facts', 'facts.json', '--graph']);
    assert.ok(stdout.includes('"File[/a]" -> "File[/a/b]";'), stdout);
    assert.ok(stdout.includes('"File[/a/b]" -> "Service[say \\"hi\\"]" [style=dashed];'), stdout);
  });
});
