import type { Outcome } from '../../host/outcome.ts';
import { type Script, sh } from '../../transport/script.ts';
import { hasGlob, matchesGlob } from '../../utilities/glob.ts';
import { linesOf } from '../../utilities/lines.ts';
import { compareRpmVersions } from './versions.ts';

export interface Rpm {
  readonly name: string;
  /** Empty if there is none. */
  readonly epoch: string;
  readonly version: string;
  readonly release: string;
  /** Empty for a signing key, which rpm lists as a package. */
  readonly arch: string;
}

/** Its output is for `parseRpms`. */
export const rpmQuery = (root = '/'): Script =>
  sh`rpm ${root === '/' ? [] : ['--root', root]} -q --nodigest --nosignature --qf '%{NAME}\\t%{EPOCH}\\t%{VERSION}\\t%{RELEASE}\\t%{ARCH}\\n'`;

export function parseRpms(rows: string): Rpm[] {
  return linesOf(rows).flatMap((row) => {
    const [name = '', epoch = '', version = '', release = '', arch] = row.replaceAll('(none)', '').split('\t');
    return arch === undefined ? [] : { name, epoch, version, release, arch };
  });
}

/** Reads the answer to `--whatprovides`. */
export function providedAmong(capabilities: readonly string[], answer: Outcome | undefined): Set<string> {
  const lines = answer?.stdout.matchAll(/^no package provides (.*)$/gm) ?? [];
  const lacking = new Set([...lines].map(([, capability]) => capability));
  const isUnderstood = answer?.rc === 0 || lacking.size > 0;
  return new Set(capabilities.filter((capability) => isUnderstood && !lacking.has(capability)));
}

export const fullVersion = ({ epoch, version, release }: Rpm): string =>
  `${Number(epoch) ? `${epoch}:` : ''}${version}-${release}`;
export const fullName = (rpm: Rpm): string => `${rpm.name}-${fullVersion(rpm)}.${rpm.arch}`;

function spellings({ name, epoch, version, release, arch }: Rpm): string[] {
  const versions = [version, `${epoch || 0}:${version}`];
  const tails = versions.flatMap((start) => [start, `${start}-${release}`, `${start}-${release}.${arch}`]);
  return [name, `${name}.${arch}`, ...tails.map((tail) => `${name}-${tail}`)];
}

export const comparison = /^([^\s<>=]+)\s*([<>]=?|=)\s*(\S+)$/;

/** A version given without an epoch is taken to have the package's. */
const orderTo = (rpm: Rpm, version: string) =>
  compareRpmVersions(fullVersion(version.includes(':') ? rpm : { ...rpm, epoch: '' }), version);

/** `spec` is a name, perhaps with version and architecture, a pattern of those, or such as `name >= 1.2`. */
export function matchesSpec(rpm: Rpm, spec: string): boolean {
  const [, name, operator = '', version = ''] = comparison.exec(spec) ?? [];
  if (name !== undefined)
    return name === rpm.name && operator.includes('<=>'.charAt(Math.sign(orderTo(rpm, version)) + 1));
  if (hasGlob(spec)) return spellings(rpm).some((spelling) => matchesGlob(spec, spelling));
  return spec.startsWith(rpm.name) && spellings(rpm).includes(spec);
}

/** Whether `spec` asks for an older version of this package. */
export function isNewerThan(rpm: Rpm, spec: string): boolean {
  if (!spec.startsWith(`${rpm.name}-`)) return false;
  const version = spec.slice(rpm.name.length + 1, spec.endsWith(`.${rpm.arch}`) ? -rpm.arch.length - 1 : undefined);
  return /^\d[^-]*(-\d[^-]*)?$/.test(version) && orderTo(rpm, version) > 0;
}
