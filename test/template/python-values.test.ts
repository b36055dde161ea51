import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import fc from 'fast-check';
import { DroverError } from '../../shared/utilities/diagnostic.ts';
import { braceFormat, percentFormat } from '../../shared/values/format.ts';
import { compilePattern, escapePattern } from '../../shared/values/regex.ts';

const sample = (...parts) => fc.sample(fc.tuple(...parts), { seed: 7, numRuns: 4000 });
const oneOf = (words) => fc.constantFrom(...words.split(' '));
const joined = (piece, maxLength) => fc.array(piece, { maxLength }).map((pieces) => pieces.join(''));

/** Gives the cases where `ours` and the Python expression differ. Null stands for an error. */
function differences(cases, expression, ours) {
  const program = `
import json, re, sys
def run(a, b):
    try: return ${expression}
    except Exception: return None
json.dump([run(*case) for case in json.load(sys.stdin)], sys.stdout)`;
  const answers = JSON.parse(
    execFileSync('python3', ['-W', 'ignore', '-c', program], { input: JSON.stringify(cases) }),
  );
  const attempt = (each) => {
    try {
      return ours(...each);
    } catch (error) {
      if (error instanceof DroverError) return null;
      throw error;
    }
  };
  return cases.map((each, index) => [...each, answers[index], attempt(each)]).filter(([, , want, got]) => want !== got);
}

test('regular expressions match as in Python', () => {
  const atom = oneOf(
    'a b A é . \\w \\W \\d \\s \\. [ab] [^a] []a-] [^\\W\\d] (a) (a|b) (?:ab|a) (?i:a) (?P<n>b) { - \\n 𝒳',
  );
  const repeated = fc.tuple(atom, oneOf('    * + ? *? +? ?? {2} {,2}')).map((parts) => parts.join(''));
  const body = joined(fc.oneof(repeated, repeated, oneOf('^ $ \\A \\Z \\b | (?=a) (?<!b)')), 4);
  const pattern = fc.tuple(oneOf('   (?i) (?m) (?s) (?x) (?a)'), body).map((parts) => parts.join(''));
  const cases = sample(pattern, joined(oneOf('a b A é 1 . - \n 𝒳'), 6));
  const ours = (source, text) => compilePattern(source).substitute(text, '<\\g<0>>').text;
  assert.deepEqual(differences(cases, "re.sub(a, r'<\\g<0>>', b)", ours), []);
});

test('an escaped text matches itself', () =>
  fc.assert(
    fc.property(
      fc.string({ unit: 'binary' }),
      (text) => compilePattern(escapePattern(text), { verbose: true }).fullMatch(text) !== undefined,
    ),
    { seed: 7 },
  ));

test('a group that the last round of a repeat passed by is unset only if no round could have set it', () => {
  const pattern = compilePattern('(?:(a)|(b))+');
  assert.deepEqual(pattern.match('bb').groups, [null, 'b']);
  assert.equal(pattern.match('ab').text, 'ab');
  assert.throws(() => pattern.match('ab').group(1), /what group 1 captured before the last round/);
});

test('what JavaScript cannot match is refused by name', () => {
  for (const source of ['(a)?b\\1', '(a)|b\\1', '(?:(a)|b)\\1']) {
    assert.throws(() => compilePattern(source), /group that may take no part/);
  }
  assert.equal(compilePattern('(a?)b\\1|(?:(c)\\2)?').match('cc').text, 'cc');
  assert.throws(() => compilePattern('(a)?(?(1)b|c)'), /conditional group/);
  assert.throws(() => compilePattern('\\N{DASH}'), /character name/);
});

const numberText = fc.oneof(
  oneOf('0 -7 255 1234567 0.0 -0.0 0.5 2.5 2.675 999.9996 1e22 1e-7'),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map((n) => n.toExponential()),
);
const numberOf = (text) => (/[.e]/.test(text) ? Number(text) : BigInt(text));
const spec = (...parts) => fc.tuple(...parts.map(oneOf)).map((chosen) => chosen.join(''));

test('% formats numbers as in Python', () => {
  const cases = sample(spec('%', ' - + 0 # +0', ' 3 12', ' .0 .3 .17', 'd x o e f g G s r'), numberText);
  assert.deepEqual(
    differences(cases, 'a % json.loads(b)', (format, text) => percentFormat(format, numberOf(text))),
    [],
  );
});

test('format() formats numbers as in Python', () => {
  const cases = sample(
    spec('{:', '  < *^ =', ' + -', '  #', ' 9 012', '  , _', ' .0 .3', ' d x b e f g %', '}'),
    numberText,
  );
  assert.deepEqual(
    differences(cases, 'a.format(json.loads(b))', (format, text) => braceFormat(format, [numberOf(text)], new Map())),
    [],
  );
});
