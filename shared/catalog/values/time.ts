import { DroverError } from '../../utilities/diagnostic.ts';
import { fromTimestamp, strftime } from '../../values/datetime.ts';
import type { Value } from '../../values/value.ts';
import { isNumeric } from './numbers.ts';
import { PuppetObject } from './objects.ts';

const padded = (value: number, width = 2) => String(Math.floor(value)).padStart(width, '0');

/** A time or a length of time. Like Puppet's, it compares with a number of seconds. */
export abstract class TimeValue extends PuppetObject {
  readonly milliseconds: number;

  constructor(milliseconds: number) {
    super();
    this.milliseconds = Math.round(milliseconds);
    const roundingError = 2 * Number.EPSILON * Math.abs(milliseconds);
    if (Math.abs(milliseconds - this.milliseconds) > roundingError) throw tooFine();
  }

  override compare(other: Value): number | undefined {
    if (isNumeric(other)) return this.milliseconds / 1000 - Number(other);
    const isAlike = other instanceof TimeValue && other.typeName === this.typeName;
    return isAlike ? this.milliseconds - other.milliseconds : undefined;
  }

  override equals(other: Value): boolean {
    return this.compare(other) === 0;
  }
}

const tooFine = () =>
  new DroverError('Times that are finer than a millisecond are not supported', { remedy: 'Round the seconds.' });

export class Timestamp extends TimeValue {
  readonly typeName = 'Timestamp';

  static parse(text: string): Timestamp {
    const [, day, time = '00:00:00', zone = 'Z'] =
      /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d:\d\d(?:\.\d+)?) ?(Z|UTC|[-+]\d\d:?\d\d)?)?$/.exec(text) ?? [];
    if (/\.\d{3}0*[1-9]/.test(time)) throw tooFine();
    const milliseconds = Date.parse(`${day}T${time}${zone.replace('UTC', 'Z')}`);
    if (!Number.isNaN(milliseconds)) return new Timestamp(milliseconds);
    throw new DroverError(`Unable to parse '${text}' as a Timestamp`, {
      remedy: 'Write it as 2024-01-31T12:00:00 UTC.',
    });
  }

  format(format: string): string {
    const fraction = padded(((this.milliseconds % 1000) + 1000) % 1000, 3);
    const withFractions = format.replace(/%%|%(\d?)([LN])/g, (written, digits: string, letter?: string) =>
      letter ? fraction.padEnd(9, '0').slice(0, Number(digits) || (letter === 'L' ? 3 : 9)) : written,
    );
    const time = fromTimestamp(this.milliseconds, true);
    const zone = { Z: 'UTC', z: '+0000', ':z': '+00:00' };
    const own = { s: padded(this.milliseconds / 1000, 1), v: strftime(time, '%e-%^b-%Y'), f: '%f' };
    return strftime(time, withFractions, { ...zone, ...own });
  }

  toText(): string {
    return this.format('%Y-%m-%dT%H:%M:%S.%N %Z');
  }
}

export class Timespan extends TimeValue {
  readonly typeName = 'Timespan';

  toText(): string {
    const seconds = Math.abs(this.milliseconds) / 1000;
    const clock = [(seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60].map((part) => padded(part)).join(':');
    const fraction = padded(Math.abs(this.milliseconds) % 1000, 3).replace(/0{1,2}$/, '');
    return `${this.milliseconds < 0 ? '-' : ''}${padded(seconds / 86_400, 1)}-${clock}.${fraction}`;
  }
}
