// Generated trees and command lines, and what is left on the disk after a transfer.
import {
  chmodSync,
  lchownSync,
  lstatSync,
  lutimesSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import fc from 'fast-check';
import { decodeText, encodeText } from '../../../shared/utilities/bytes.ts';

const rarely = <T>(odd: fc.Arbitrary<T>, usual: fc.Arbitrary<T>, weight = 5) =>
  fc.oneof({ weight, arbitrary: usual }, { weight: 1, arbitrary: odd });

const name = rarely(
  fc.constantFrom('-n', 'x y', "it's", 'a\nb', 'é', '\udcff', '*', '.h', 'a-b', 'L'.repeat(110)),
  fc.constantFrom('a', 'b', 'c', 'a.log', 'b.log'),
);
const patternName = fc.constantFrom(
  ...'a b c a b c a.log *.log * ** *** ? [ab] [!a] [a-c]* a* **.log [[:alpha:]] \\* é .*'.split(' '),
);
const pattern = fc
  .tuple(
    rarely(fc.constant('/'), fc.constant(''), 3),
    fc.array(patternName, { minLength: 1, maxLength: 2 }),
    rarely(fc.constant('/'), fc.constant(''), 3),
  )
  .map(([start, names, end]) => start + names.join('/') + end);
const rule = fc
  .tuple(fc.constantFrom(...'- - - + + P R H S -! -p -s -r exclude protect'.split(' ')), pattern)
  .map(([sign, text]) => `${sign} ${text}`);

export interface Node {
  readonly mode: number;
  readonly time: number;
  readonly owner: number;
  readonly content?: string;
  readonly link?: string;
  readonly children?: readonly (readonly [string, Node])[];
}

const attributes = (...modes: number[]) => ({
  mode: fc.constantFrom(...modes),
  time: fc.constantFrom(1_600_000_000, 1_600_000_000, 1_700_000_000),
  owner: rarely(fc.constantFrom(1, 54_321), fc.constant(0)),
});
const file = (content: fc.Arbitrary<string>) =>
  fc.record({ ...attributes(0o644, 0o644, 0o600, 0o755, 0o4755, 0o444), content });
const plainFile = file(fc.constantFrom('', 'one', 'two', 'three'));
const link = fc.record({
  ...attributes(0o777),
  link: fc.constantFrom('a', 'nowhere', '../nowhere', '/nowhere', 'x'.repeat(120)),
});
const lines = (line: fc.Arbitrary<string>) => file(fc.array(line, { maxLength: 3 }).map((all) => all.join('\n')));

function folder(depth: number): fc.Arbitrary<Node> {
  const leaf = rarely<Node>(link, plainFile, 4);
  const child = rarely<readonly [string, Node]>(
    fc.oneof(
      fc.tuple(fc.constant('.rsync-filter'), lines(rarely(fc.constant('!'), rule))),
      fc.tuple(fc.constant('.ignore'), lines(pattern)),
    ),
    fc.tuple(name, depth > 0 ? fc.oneof(leaf, folder(depth - 1)) : leaf),
  );
  const children = fc.uniqueArray(child, { maxLength: 5, selector: ([key]) => key });
  return fc.record({ ...attributes(0o755, 0o755, 0o700, 0o2775, 0o555), children });
}

const word = fc.oneof(
  {
    weight: 3,
    arbitrary: fc
      .tuple(fc.constantFrom('--exclude=', '--exclude=', '--include='), pattern)
      .map((parts) => parts.join('')),
  },
  { weight: 2, arbitrary: rule.map((text) => `--filter=${text}`) },
  {
    weight: 4,
    arbitrary: fc.constantFrom(
      ...`--delete-excluded --checksum --existing --ignore-existing --update --size-only -I -m -O -J -F -k -L --force --no-perms
      --no-times --no-links --no-owner --no-group -E --safe-links --max-size=3 --min-size=1 --chmod=Dg+s,Fgo-r --chmod=D750,F640
      --chmod=u=rwX,+t --chown=daemon:bin --numeric-ids --dry-run`.split(/\s+/),
      '--filter=:- .ignore',
      '--filter=:n- .ignore',
    ),
  },
);

export const scenario = fc.record({
  source: folder(2),
  /** `same` starts from the source, and lays the other tree over it. */
  start: fc.constantFrom('other', 'other', 'same', 'same', 'same', 'nothing'),
  other: folder(2),
  from: fc.constantFrom('top/', 'top/', 'top/', 'top', 'top/a'),
  to: fc.constantFrom('top/', 'top', 'top', ''),
  base: fc.constantFrom(
    '-a -F --delete-after',
    '-a -F --delete-after',
    '-a -F --delete-after',
    '-a -F',
    '-r --delete-after',
    '-dlt --delete-after',
    '-a --delete-before',
  ),
  // rsync itself hangs if an option takes back what --chown implies.
  words: fc.uniqueArray(word, { maxLength: 4 }).filter((all) => !/--chown.*--no-(owner|group)/.test(all.join())),
  isPull: fc.boolean(),
});

export const merged = (below: Node, above: Node): Node => {
  if (!below.children || !above.children) return above;
  const children = new Map(below.children);
  for (const [key, node] of above.children) children.set(key, merged(children.get(key) ?? node, node));
  return { ...below, children: [...children] };
};

export function plant(path: string, node: Node): void {
  const place = encodeText(path);
  if (node.link) symlinkSync(node.link, place);
  else if (node.children) mkdirSync(place);
  else writeFileSync(place, node.content ?? '');
  for (const [key, child] of node.children ?? []) plant(`${path}/${key}`, child);
  if (process.getuid?.() === 0) lchownSync(place, node.owner, node.owner);
  if (!node.link) chmodSync(place, node.mode);
  lutimesSync(place, node.time, node.time);
}

/** A line for each path. A time that no tree was planted with is that of the transfer. */
export function stateOf(root: string, inner = '.'): string[] {
  const place = encodeText(`${root}/${inner}`);
  const status = lstatSync(place);
  const time = status.mtimeMs <= 1_700_000_000_000 ? status.mtimeMs / 1000 : 'now';
  const content = status.isFile() ? readFileSync(place) : status.isSymbolicLink() ? readlinkSync(place) : '';
  const names = status.isDirectory() ? readdirSync(place, 'buffer').map(decodeText).sort() : [];
  const own = `${inner} ${status.mode.toString(8)} ${status.uid}:${status.gid} ${time} ${content}`;
  return [own, ...names.flatMap((each) => stateOf(root, `${inner}/${each}`))];
}
