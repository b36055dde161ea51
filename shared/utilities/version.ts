import { DroverError } from './diagnostic.ts';

type VersionScheme = 'loose' | 'strict' | 'semver' | 'pep440';

/** Numbers include the infinities, which stand for "before all" and "after all". */
type Part = bigint | number | string | Part[];

const sign = <T extends bigint | number | string>(left: T, right: T): number =>
  left < right ? -1 : Number(left > right);

/** `mixed` orders a number against a word. */
function compareParts(left: Part[], right: Part[], mixed: (leftIsWord: boolean) => number): number {
  for (const [index, a] of left.entries()) {
    const b = right[index];
    if (b === undefined) return 1;
    let order: number;
    if (Array.isArray(a) || Array.isArray(b)) order = compareParts([a].flat(), [b].flat(), mixed);
    else order = (typeof a === 'string') === (typeof b === 'string') ? sign(a, b) : mixed(typeof a === 'string');
    if (order !== 0) return order;
  }
  return left.length < right.length ? -1 : 0;
}

const numberOrWord = (part: string): Part => (/^\d+$/.test(part) ? BigInt(part) : part);

function fieldsOf(pattern: RegExp, version: string, scheme: string): (string | undefined)[] {
  const match = pattern.exec(version);
  if (!match) throw new DroverError(`'${version}' is not a valid ${scheme} version`);
  return match.slice(1);
}

const parseLoose = (version: string): Part[] =>
  version
    .split(/(\d+|[a-z]+|\.)/)
    .filter((part) => part !== '' && part !== '.')
    .map(numberOrWord);

function parseStrict(version: string): Part[] {
  const [major, minor, patch, stage, serial] = fieldsOf(
    /^(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?$/,
    version,
    'strict',
  );
  return [...[major, minor, patch].map((part) => BigInt(part ?? 0)), stage ?? 'final', BigInt(serial ?? 0)];
}

const semverNumber = '(0|[1-9]\\d*)';
const semverWord = '(?:0|[1-9]\\d*|\\d*[a-zA-Z-][\\da-zA-Z-]*)';
const semverPattern = new RegExp(
  `^${semverNumber}\\.${semverNumber}\\.${semverNumber}(?:-(${semverWord}(?:\\.${semverWord})*))?(?:\\+[\\da-zA-Z-]+(?:\\.[\\da-zA-Z-]+)*)?$`,
);

function parseSemver(version: string): Part[] {
  const [major, minor, patch, prerelease] = fieldsOf(semverPattern, version, 'semantic');
  const core = [major, minor, patch].map((part) => BigInt(part ?? 0));
  return prerelease === undefined ? [...core, 1] : [...core, 0, ...prerelease.split('.').map(numberOrWord)];
}

const pep440Pattern =
  /^v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?(?:-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?(?:[-_.]?dev[-_.]?(\d*))?(?:\+([a-z\d]+(?:[-_.][a-z\d]+)*))?$/;

function parsePep440(version: string): Part[] {
  const [epoch, release = '', stage, serial, dashPost, namedPost, dev, local] = fieldsOf(
    pep440Pattern,
    version.trim().toLowerCase(),
    'PEP 440',
  );
  const post = dashPost ?? namedPost;
  const numbers = release.split('.').map(BigInt);
  while (numbers.at(-1) === 0n) numbers.pop();
  const unstaged = post === undefined && dev !== undefined ? -Infinity : Infinity;
  return [
    BigInt(epoch ?? 0),
    numbers,
    stage === undefined ? unstaged : stage.startsWith('a') ? 0 : stage.startsWith('b') ? 1 : 2,
    BigInt(serial ?? 0),
    post === undefined ? -Infinity : BigInt(post),
    dev === undefined ? Infinity : BigInt(dev),
    local?.split(/[-_.]/).map(numberOrWord) ?? [],
  ];
}

const parsers = { loose: parseLoose, strict: parseStrict, semver: parseSemver, pep440: parsePep440 };

/** Negative when `left` is the older one, zero when they are equal. */
export function compareVersions(left: string, right: string, scheme: VersionScheme = 'loose'): number {
  const parse = parsers[scheme];
  return compareParts(parse(left), parse(right), (leftIsWord) => {
    if (scheme === 'loose') {
      throw new DroverError(`cannot compare the versions '${left}' and '${right}': a word stands against a number`);
    }
    return leftIsWord === (scheme === 'semver') ? 1 : -1;
  });
}
