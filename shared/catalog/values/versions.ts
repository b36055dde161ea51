import { DroverError } from '../../utilities/diagnostic.ts';
import type { Value } from '../../values/value.ts';
import { order } from './numbers.ts';
import { PuppetObject } from './objects.ts';

/** The order of `versioncmp`. */
export function compareVersions(left: string, right: string): number {
  const [ours = [], theirs = []] = [left, right].map((version) => version.match(/[-.]|\d+|[^-.\d]+/g) ?? []);
  for (const [index, one] of ours.entries()) {
    const other = theirs[index];
    if (other === undefined) break;
    if (one === other) continue;
    for (const separator of '-.') if (one === separator || other === separator) return one === separator ? -1 : 1;
    const areNumbers = /^[1-9]/.test(one) && /^[1-9]/.test(other);
    return areNumbers ? order(BigInt(one), BigInt(other)) : order(one.toUpperCase(), other.toUpperCase());
  }
  return order(left, right);
}

/** By identifier: numbers as numbers, and before words. */
function comparePreReleases(left: string, right: string): number {
  const [ours = [], theirs = []] = [left, right].map((text) => text.split('.'));
  for (const [index, one] of ours.slice(0, theirs.length).entries()) {
    const other = theirs[index] ?? '';
    const [isNumber, otherIsNumber] = [one, other].map((part) => /^\d+$/.test(part));
    if (isNumber !== otherIsNumber) return isNumber ? -1 : 1;
    if (one !== other) return isNumber ? order(BigInt(one), BigInt(other)) : order(one, other);
  }
  return ours.length - theirs.length;
}

export class SemVer extends PuppetObject {
  readonly typeName = 'SemVer';
  private readonly release: string;
  private readonly preRelease: string | undefined;

  constructor(private readonly text: string) {
    super();
    const [, release, preRelease] = /^(\d+\.\d+\.\d+)(?:-([\w.-]+))?(?:\+[\w.-]+)?$/.exec(text) ?? [];
    if (release === undefined) throw new DroverError(`The string '${text}' cannot be converted to a SemVer`);
    [this.release, this.preRelease] = [release, preRelease];
  }

  toText(): string {
    return this.text;
  }

  override compare(other: Value): number | undefined {
    if (!(other instanceof SemVer)) return undefined;
    return (
      compareVersions(this.release, other.release) ||
      comparePreReleases(this.preRelease ?? '~', other.preRelease ?? '~')
    );
  }
}
