import { DroverError } from '../utilities/diagnostic.ts';
import {
  addTime,
  calendarOf,
  compoundDirectives,
  type DateFields,
  dayNames,
  makeDateTime,
  microsPerDay,
  monthNames,
} from './datetime.ts';
import type { DateTime } from './value.ts';

const abbreviated = (names: string[]): string[] => names.map((name) => name.slice(0, 3));
const weekNumber = '5[0-3]|[0-4]\\d|\\d';
const upToTwelve = '1[0-2]|0[1-9]|[1-9]';

const patterns: Readonly<Record<string, string>> = {
  a: abbreviated(dayNames).join('|'),
  A: dayNames.join('|'),
  b: abbreviated(monthNames).join('|'),
  B: monthNames.join('|'),
  d: '3[01]|[12]\\d|0[1-9]|[1-9]| [1-9]',
  f: '\\d{1,6}',
  G: '\\d{4}',
  H: '2[0-3]|[01]\\d|\\d',
  I: upToTwelve,
  j: '36[0-6]|3[0-5]\\d|[12]\\d\\d|0[1-9]\\d|00[1-9]|[1-9]\\d|0[1-9]|[1-9]',
  m: upToTwelve,
  M: '[0-5]\\d|\\d',
  p: 'am|pm',
  S: '6[01]|[0-5]\\d|\\d',
  u: '[1-7]',
  U: weekNumber,
  V: '5[0-3]|0[1-9]|[1-4]\\d|\\d',
  w: '[0-6]',
  W: weekNumber,
  y: '\\d\\d',
  Y: '\\d{4}',
  z: '[+-]\\d\\d:?[0-5]\\d(?::?00)?|Z',
  Z: 'utc|gmt',
};

type Found = Partial<Record<string, string>>;

function scan(text: string, format: string): Found {
  const letters: string[] = [];
  const source = format
    .replace(/%(.)/gs, (written, letter: string) =>
      'cxX'.includes(letter) ? (compoundDirectives[letter] ?? '').replace('%e', '%d') : written,
    )
    .replace(/%(.?)|(\s+)|[^\w]/gs, (written, letter: string | undefined, space: string | undefined) => {
      if (space) return '\\s+';
      if (letter === undefined) return `\\${written}`;
      if (letter === '%') return '%';
      const pattern = patterns[letter];
      if (!pattern) throw new DroverError(`'${letter}' is a bad directive in format '${format}'`);
      if (letters.includes(letter)) throw new DroverError(`%${letter} occurs twice in format '${format}'`);
      letters.push(letter);
      return `(${pattern})`;
    });
  const match = new RegExp(`^${source}`, 'i').exec(text);
  if (!match) throw new DroverError(`time data '${text}' does not match format '${format}'`);
  if (match[0].length < text.length) throw new DroverError(`unconverted data remains: ${text.slice(match[0].length)}`);
  return Object.fromEntries(letters.map((letter, index) => [letter, match[index + 1]]));
}

const indexOfName = (names: string[], name: string): number =>
  names.findIndex((known) => known.toLowerCase().startsWith(name.toLowerCase()));

function offsetOf(text: string | undefined): number | null {
  if (text === undefined) return null;
  const [, sign, hours = '0', minutes = '0'] = /^(.)(\d\d):?(\d\d)/.exec(text) ?? [];
  const offset = Number(hours) * 60 + Number(minutes);
  return sign === '-' ? 0 - offset : offset;
}

function fieldsOf(found: Found): DateFields {
  const monthName = found.b ?? found.B;
  const shortYear = found.y === undefined ? 1900 : Number(found.y) + (Number(found.y) <= 68 ? 2000 : 1900);
  const halfDay = found.p?.toLowerCase() === 'pm' ? 12 : 0;
  return {
    year: Number(found.Y ?? found.G ?? shortYear),
    month: monthName ? indexOfName(monthNames, monthName) + 1 : Number(found.m ?? 1),
    day: Number(found.d ?? 1),
    hour: found.I === undefined ? Number(found.H ?? 0) : (Number(found.I) % 12) + halfDay,
    minute: Number(found.M ?? 0),
    second: Number(found.S ?? 0),
    microsecond: Number((found.f ?? '').padEnd(6, '0')),
  };
}

function weekdayOf(found: Found): number | undefined {
  const name = found.a ?? found.A;
  if (name) return indexOfName(dayNames, name);
  const number = found.u ?? found.w;
  return number === undefined ? undefined : (Number(number) + 6) % 7;
}

/** Days after the first of January, when the text gives a day of the year or a week with a weekday. */
function daysIntoYear(found: Found, firstWeekday: number): number | undefined {
  const weekday = weekdayOf(found);
  if ((found.G ?? found.V) !== undefined) {
    if (found.G === undefined || found.V === undefined || weekday === undefined) {
      throw new DroverError('%G and %V must be used together, with a weekday');
    }
    return (Number(found.V) - 1) * 7 + weekday + 3 - ((firstWeekday + 3) % 7);
  }
  if (found.j !== undefined) return Number(found.j) - 1;
  const week = found.U ?? found.W;
  if (week === undefined || weekday === undefined) return undefined;
  const shift = found.U === undefined ? 0 : 1;
  const first = (firstWeekday + shift) % 7;
  const day = (weekday + shift) % 7;
  return Number(week) === 0 ? day - first : ((7 - first) % 7) + 7 * (Number(week) - 1) + day;
}

/** Reads a moment as Python's `datetime.strptime` does in the C locale. */
export function strptime(text: string, format: string): DateTime {
  const found = scan(text, format);
  const fields = fieldsOf(found);
  const offset = offsetOf(found.z);
  const newYear = makeDateTime({ ...fields, month: 1, day: 1 }, offset);
  const days = daysIntoYear(found, calendarOf(newYear).weekday);
  return days === undefined ? makeDateTime(fields, offset) : addTime(newYear, BigInt(days) * microsPerDay);
}
