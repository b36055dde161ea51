import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { findCodec } from '../../shared/formats/encodings.ts';
import { decodeAs, encodeAs } from '../../shared/template/methods/encodings.ts';
import { settle } from '../../shared/utilities/suspend.ts';

const numbered = (prefix, numbers) => numbers.split(' ').map((number) => prefix + number);
const singleByte = [
  ...['ascii', 'us-ascii', 'latin', 'l1', 'latin-1', 'koi8-r', 'koi8_u', 'Windows-1252'],
  ...numbered('latin', '2 3 4 5 6 7 8 9'),
  ...numbered('iso-8859-', '1 2 3 4 5 6 7 8 9 10 11 13 14 15 16'),
  ...numbered(
    'cp',
    '437 737 775 850 852 855 857 860 861 862 863 865 866 869 1250 1251 1252 1253 1254 1255 1256 1257 1258',
  ),
];

test('every byte of every single-byte encoding is read as Python reads it, and written back', async () => {
  const script = `import json, sys
print(json.dumps([bytes(range(256)).decode(name, 'surrogateescape') for name in sys.argv[1:]]))`;
  const texts = JSON.parse(execFileSync('python3', ['-c', script, ...singleByte], { encoding: 'utf8' }));
  const bytes = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
  const differing = [];
  for (const [index, name] of singleByte.entries()) {
    const codec = await settle(() => findCodec(name));
    // The library knows a Hebrew vowel point that was added after Python's table was made.
    if (codec.decode(bytes).replace('\u05ba', '\udcca') !== texts[index]) differing.push(name);
    assert.deepEqual(encodeAs(codec.decode(bytes), name, 'surrogateescape'), bytes, name);
  }
  assert.deepEqual(differing, []);
});

test('what an encoding lacks is refused or repaired, as asked', async () => {
  assert.equal((await settle(() => encodeAs('€中', 'cp1252', 'replace'))).toString('hex'), '803f');
  assert.throws(() => encodeAs('中', 'cp1252'), /can't encode/);
  assert.throws(() => decodeAs(Buffer.of(0x81), 'cp1252'), /can't decode/);
  assert.throws(() => encodeAs('a', 'shift_jis'), /not supported/);
});
