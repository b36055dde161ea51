import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { Writable } from 'node:stream';
import { after, before, describe, test } from 'node:test';
import fc from 'fast-check';
import { type ByteSource, type RunningCommand, type Target, TimeoutError } from '../../shared/transport/api.ts';
import { Script, sh } from '../../shared/transport/script.ts';
import { eventually } from '../support/cli.ts';

const printing = [
  { title: 'nothing', script: 'true' },
  { title: 'both streams and the status', script: 'echo a; echo b >&2; exit 7', stdout: 'a\n', stderr: 'b\n', rc: 7 },
  { title: 'blank lines and an unfinished one', script: "printf '\\n\\n a\\\\b '", stdout: '\n\n a\\b ' },
  { title: 'NUL bytes', script: "printf 'a\\0b'; printf '\\0' >&2", stdout: 'a\0b', stderr: '\0' },
  { title: 'text beyond ASCII', script: 'echo é€😀', stdout: 'é€😀\n' },
  { title: 'a long script', script: `echo ${'x'.repeat(200_000)}`, stdout: `${'x'.repeat(200_000)}\n` },
  { title: 'empty input', script: 'cat; echo $#', stdout: '0\n' },
];

function repeated(block: Buffer, times: number, length = block.length * times): ByteSource {
  return {
    length,
    async *open() {
      for (let sent = 0; sent < times; sent += 1) yield block;
    },
  };
}

/** What must hold for every shell, on every kind of connection. */
export function describeShell(
  name: string,
  open: () => Promise<{ target: Target; running: RunningCommand[]; close(): Promise<void> }>,
) {
  describe(name, () => {
    let target: Target;
    let close: () => Promise<void>;
    let running: RunningCommand[];
    before(async () => {
      ({ target, close, running } = await open());
    });
    after(() => close());

    const ways = {
      read: (script, options = {}) => target.read(script, options),
      'read with its own pipes': (script, options = {}) => target.read(script, { ...options, ownPipes: true }),
      change: (script, options = {}) => target.change(script, options),
    };
    const output = async (script: Script) => (await target.change(script)).stdout.toString();

    test('a second shell sees what a change has printed so far, and nothing of the one before', async () => {
      await output(sh`echo earlier; echo earlier >&2`);
      const script = sh`echo 0123456789; echo oops >&2; sleep 2`;
      const change = target.change(script, { live: {} });
      const peek = async (seen, most) =>
        (await running[0]?.peek(seen, most))?.map(({ start, bytes }) => `${start} ${bytes}`);
      await eventually(async () => (await peek([0, 0], 100))?.join('') === '0 0123456789\n0 oops\n');
      assert.deepEqual(await peek([2, 5], 4), ['7 789\n', '5 ']);
      assert.equal(String((await change).stdout), '0123456789\n');
    });

    test('a read of text gives the same in one piece', async () => {
      const word = fc.string({ unit: fc.constantFrom(...'\'"\\$`*\n\t %-\x01\x7f', 'é', '⁁', '😀') });
      const property = fc.asyncProperty(word, word, fc.nat(255), async (text, complaint, rc) => {
        const script = sh`printf %s ${text}; printf %s ${complaint} >&2; cat; printf .; exit ${rc}`;
        const expected = { rc, stdout: Buffer.from(`${text}.`), stderr: Buffer.from(complaint) };
        assert.deepEqual(await target.read(script, { printsText: true }), expected);
      });
      await fc.assert(property, { seed: 1, numRuns: 25 });
      const long = await target.read(sh`seq 100000; printf .`, { printsText: true });
      assert.deepEqual(long, await target.read(sh`seq 100000; printf .`));
    });

    for (const [way, run] of Object.entries(ways)) {
      for (const { title, script, stdout = '', stderr = '', rc = 0 } of printing) {
        test(`a ${way} carries ${title}`, async () => {
          const expected = { rc, stdout: Buffer.from(stdout), stderr: Buffer.from(stderr) };
          assert.deepEqual(await run(Script.verbatim(script)), expected);
        });
      }

      test(`a ${way} carries any word and any input`, async () => {
        const word = fc.string({ unit: fc.oneof(fc.constantFrom(...'\'"\\$`\n\t %-\x01\x7f'), fc.constant('é')) });
        const input = fc.oneof(fc.uint8Array(), fc.uint8Array({ minLength: 1000, maxLength: 3000 }));
        const property = fc.asyncProperty(word, input, async (text, stdin) => {
          const { stdout } = await run(sh`printf %s ${text}; cat`, { stdin });
          assert.deepEqual(stdout, Buffer.concat([Buffer.from(text), stdin]));
        });
        await fc.assert(property, { seed: 1, numRuns: 25 });
      });

      test(`a ${way} survives a syntax error and leaves nothing behind for the next`, async () => {
        const look = sh`echo "$PWD $(umask) \${LEAK-unset}"`;
        const first = await run(look);
        assert.equal((await run(sh`if then`)).rc, 2);
        await run(sh`cd /; umask 077; export LEAK=1; set -e; exec >/dev/null`);
        assert.deepEqual(await run(look), first);
      });
    }

    test('a timeout kills the whole tree', async () => {
      const script = sh`sh -c 'sleep 100 & echo $! >"$DROVER_TMP/pid"; wait'`;
      await assert.rejects(target.change(script, { timeoutSeconds: 1 }), TimeoutError);
      assert.match(await output(sh`cut -d' ' -f3 "/proc/$(cat "$DROVER_TMP/pid")/stat"`), /^(Z\n)?$/);
      assert.equal((await target.read(sh`exit 3`, { timeoutSeconds: 100 })).rc, 3);
    });

    test('a command may reopen /dev/stdout and /dev/stderr', async () => {
      const { stdout, stderr } = await target.change(sh`echo a; echo b >/dev/stdout; echo c >&2; echo d >/dev/stderr`);
      assert.deepEqual([stdout.toString(), stderr.toString()], ['a\nb\n', 'c\nd\n']);
    });

    test('a command does not ignore SIGINT', async () => {
      assert.equal(await output(sh`sh -c 'trap "echo caught" INT; kill -INT $$'`), 'caught\n');
    });

    test('a background child neither hangs its task nor writes into the next', async () => {
      const child = sh`(until [ -e "$DROVER_TMP/go" -o ! -e "$DROVER_TMP" ]; do sleep 0.1; done; echo late) &`;
      assert.equal(await output(sh`${child} echo started`), 'started\n');
      assert.equal(await output(sh`touch "$DROVER_TMP/go"; sleep 0.3; echo next`), 'next\n');
    });

    test('each of many commands in a row gets its own output', async () => {
      const kinds = ['plain', 'with\\0NUL', '', 'x'.repeat(3000)];
      for (let step = 0; step < 140; step += 1) {
        const [out, err] = [kinds[step % 4], kinds[(step >> 2) % 4]];
        const { stdout, stderr } = await target.change(sh`printf ${out}\nprintf ${err} >&2`);
        assert.deepEqual(
          [String(stdout), String(stderr)],
          [out, err].map((text) => text.replace('\\0', '\0')),
        );
      }
    });

    test('output that a child writes just after the command ended belongs to that command', async () => {
      assert.equal(await output(sh`(sleep 0.1; echo late) & echo early`), 'early\nlate\n');
      assert.equal(await output(sh`echo next`), 'next\n');
    });

    test('a signal is told from the exit status that looks like it', async () => {
      const status = async (source: string, tellsSignals = true) => {
        const { rc, stderr } = await target.change(sh`exec /bin/sh -c ${source}`, { tellsSignals });
        return `${rc}${stderr}`;
      };
      const statuses = [await status('kill $$'), await status('exit 143'), await status('kill $$', false)];
      // bash makes no remark inside a pipeline.
      const isBash = (await output(sh`printf %s "$BASH_VERSION"`)) !== '';
      assert.deepEqual(statuses, [isBash ? '143' : '-15', '143', '143']);
    });

    test('collectors that were killed while idle are replaced', async () => {
      await target.read(sh`true`, { ownPipes: true });
      const kill = sh`for id in /proc/[0-9]*; do [ $id/cwd -ef "$DROVER_TMP/.." ] && kill \${id#/proc/} && echo; done`;
      assert.equal((await target.read(kill)).stdout.toString(), '\n\n');
      await target.read(sh`sleep 0.1`);
      assert.equal(await output(sh`echo alive`), 'alive\n');
    });

    test('a command that deletes the journal keeps its output, and the run goes on', async () => {
      const { stdout, stderr } = await target.change(sh`echo a; rm -rf "\${DROVER_TMP%/tmp}"; echo b; echo c >&2`);
      assert.deepEqual([stdout.toString(), stderr.toString()], ['a\nb\n', 'c\n']);
      assert.equal(await output(sh`stat -c %a "$DROVER_TMP/.."`), '700\n');
    });

    test('large input and output stream both ways', async () => {
      const block = randomBytes(100_001);
      await target.change(sh`cat >"$DROVER_TMP/large"`, { stdin: repeated(block, 60) });
      const [expected, received] = [createHash('sha1'), createHash('sha1')];
      for await (const chunk of repeated(block, 60).open()) expected.update(chunk);
      const write = (chunk, _encoding, done) => {
        received.update(chunk);
        setImmediate(done);
      };
      const reply = await target.download(sh`cat "$DROVER_TMP/large"; echo note >&2`, () => new Writable({ write }));
      assert.deepEqual(reply, { rc: 0, stderr: Buffer.from('note\n') });
      assert.equal(received.digest('hex'), expected.digest('hex'));
    });

    test('a download that cannot be saved names the cause', async () => {
      const broken = () => new Writable({ write: (_chunk, _encoding, done) => done(new Error('disk full')) });
      await assert.rejects(target.download(sh`seq 500000`, broken), /Cannot save the download: disk full/);
      assert.equal(await output(sh`echo alive`), 'alive\n');
    });

    for (const length of [4000, 6000]) {
      test(`input of 5000 bytes announced as ${length} runs nothing`, async () => {
        const stdin = repeated(Buffer.from('true\n'.repeat(200)), 5, length);
        await assert.rejects(target.change(sh`touch "$DROVER_TMP/ran"`, { stdin }), /changed its size/);
        assert.equal((await target.read(sh`test -e "$DROVER_TMP/ran"`)).rc, 1);
      });
    }

    test('no process list shows a script', async () => {
      const word = randomBytes(8).toString('hex');
      const listed = await output(sh`export WORD=${word}; cat /proc/[0-9]*/cmdline 2>/dev/null`);
      assert.deepEqual([listed.includes('drover-'), listed.includes(word)], [true, false]);
    });
  });
}
