import { DroverError } from '../utilities/diagnostic.ts';
import { DateTime, PyObject } from './value.ts';

const microsPerSecond = 1_000_000n;
const microsPerMinute = 60n * microsPerSecond;
export const microsPerDay = 86_400n * microsPerSecond;

const floorMod = (value: bigint, unit: bigint): bigint => ((value % unit) + unit) % unit;
const floorTo = (value: bigint, unit: bigint): bigint => value - floorMod(value, unit);
const zeroPadded = (value: number | bigint, width = 2): string => String(value).padStart(width, '0');

/** The difference of two dates. */
export class TimeDelta extends PyObject {
  readonly typeName = 'timedelta';
  constructor(readonly micros: bigint) {
    super();
  }

  get days(): bigint {
    return floorTo(this.micros, microsPerDay) / microsPerDay;
  }

  get seconds(): bigint {
    return floorMod(this.micros, microsPerDay) / microsPerSecond;
  }

  get microseconds(): bigint {
    return floorMod(this.micros, microsPerSecond);
  }

  get totalSeconds(): number {
    return Number(this.micros) / 1e6;
  }
}

export interface DateFields {
  year: number;
  month: number;
  day: number;
  hour: number;
  minute: number;
  second: number;
  microsecond: number;
}

export interface Calendar extends DateFields {
  /** Monday is 0. */
  weekday: number;
  /** The first of January is 1. */
  yearDay: number;
}

const startOfYear = (year: number): number => new Date(0).setUTCFullYear(year, 0, 1);

export function calendarOf({ wallClockMicros }: DateTime): Calendar {
  const date = new Date(Number(floorTo(wallClockMicros, microsPerSecond) / 1000n));
  const year = date.getUTCFullYear();
  return {
    year,
    month: date.getUTCMonth() + 1,
    day: date.getUTCDate(),
    hour: date.getUTCHours(),
    minute: date.getUTCMinutes(),
    second: date.getUTCSeconds(),
    microsecond: Number(floorMod(wallClockMicros, microsPerSecond)),
    weekday: (date.getUTCDay() + 6) % 7,
    yearDay: Math.floor((date.getTime() - startOfYear(year)) / 86_400_000) + 1,
  };
}

/** Refuses fields that name no real moment, such as the 30th of February. */
export function makeDateTime(fields: DateFields, offsetMinutes: number | null = null): DateTime {
  const midnight = new Date(0);
  midnight.setUTCFullYear(fields.year, fields.month - 1, fields.day);
  const ranges = [
    ['year', 1, 9999],
    ['month', 1, 12],
    ['hour', 0, 23],
    ['minute', 0, 59],
    ['second', 0, 59],
    ['microsecond', 0, 999_999],
  ] as const;
  for (const [name, low, high] of ranges) {
    if (fields[name] < low || fields[name] > high) throw new DroverError(`${name} must be in ${low}..${high}`);
  }
  if (midnight.getUTCMonth() !== fields.month - 1) throw new DroverError('day is out of range for month');
  const seconds = midnight.getTime() / 1000 + fields.hour * 3600 + fields.minute * 60 + fields.second;
  return new DateTime('datetime', BigInt(seconds) * microsPerSecond + BigInt(fields.microsecond), offsetMinutes);
}

/** The moment as a clock in UTC or in this machine's zone shows it. It carries no offset, like `datetime.now()`. */
export function fromTimestamp(milliseconds: number, utc: boolean): DateTime {
  const offset = utc ? 0 : -new Date(milliseconds).getTimezoneOffset();
  if (Number.isNaN(new Date(milliseconds).getTime())) throw new DroverError('the timestamp is out of range');
  return new DateTime('datetime', BigInt(Math.round((milliseconds + offset * 60_000) * 1000)));
}

/** Microseconds on one line for all offsets, for comparing and subtracting. */
export const instantOf = (value: DateTime): bigint =>
  value.wallClockMicros - BigInt(value.offsetMinutes ?? 0) * microsPerMinute;

/** Seconds since 1970. A value with no offset is read in this machine's zone. */
export function timestampOf(value: DateTime): number {
  if (value.offsetMinutes !== null) return Number(instantOf(value)) / 1e6;
  const { year, month, day, hour, minute, second, microsecond } = calendarOf(value);
  const local = new Date(0);
  local.setFullYear(year, month - 1, day);
  return local.setHours(hour, minute, second, 0) / 1000 + microsecond / 1e6;
}

export const dateOf = (value: DateTime): DateTime => new DateTime('date', floorTo(value.wallClockMicros, microsPerDay));

/** A date moves by whole days only. */
export const addTime = (value: DateTime, micros: bigint): DateTime =>
  new DateTime(
    value.typeName,
    value.wallClockMicros + (value.typeName === 'date' ? floorTo(micros, microsPerDay) : micros),
    value.offsetMinutes,
  );

export function isoCalendar(value: DateTime): { year: number; week: number; weekday: number } {
  const { weekday } = calendarOf(value);
  const thursday = calendarOf(addTime(value, BigInt(3 - weekday) * microsPerDay));
  return { year: thursday.year, week: Math.floor((thursday.yearDay - 1) / 7) + 1, weekday: weekday + 1 };
}

export function offsetText(offsetMinutes: number | null, separator: string): string {
  if (offsetMinutes === null) return '';
  const minutes = Math.abs(offsetMinutes);
  return `${offsetMinutes < 0 ? '-' : '+'}${zeroPadded(Math.floor(minutes / 60))}${separator}${zeroPadded(minutes % 60)}`;
}

const fraction = (micros: number | bigint): string => (micros ? `.${zeroPadded(micros, 6)}` : '');

/** What `str()` gives; with the separator `T`, what `isoformat()` gives. */
export function dateTimeText(value: DateTime, separator = ' '): string {
  const { year, month, day, hour, minute, second, microsecond } = calendarOf(value);
  const date = `${zeroPadded(year, 4)}-${zeroPadded(month)}-${zeroPadded(day)}`;
  if (value.typeName === 'date') return date;
  const time = [hour, minute, second].map((part) => zeroPadded(part)).join(':');
  return `${date}${separator}${time}${fraction(microsecond)}${offsetText(value.offsetMinutes, ':')}`;
}

export function dateTimeRepr(value: DateTime): string {
  const { year, month, day, hour, minute, second, microsecond } = calendarOf(value);
  if (value.typeName === 'date') return `datetime.date(${year}, ${month}, ${day})`;
  const parts: (number | string)[] = [year, month, day, hour, minute];
  if (second || microsecond) parts.push(second);
  if (microsecond) parts.push(microsecond);
  if (value.offsetMinutes === 0) parts.push('tzinfo=datetime.timezone.utc');
  else if (value.offsetMinutes !== null) {
    const offset = new TimeDelta(BigInt(value.offsetMinutes) * microsPerMinute);
    parts.push(`tzinfo=datetime.timezone(${timeDeltaRepr(offset)})`);
  }
  return `datetime.datetime(${parts.join(', ')})`;
}

export function timeDeltaText({ days, seconds, microseconds }: TimeDelta): string {
  const time = `${seconds / 3600n}:${zeroPadded((seconds / 60n) % 60n)}:${zeroPadded(seconds % 60n)}${fraction(microseconds)}`;
  return days ? `${days} day${days === 1n || days === -1n ? '' : 's'}, ${time}` : time;
}

export function timeDeltaRepr({ days, seconds, microseconds }: TimeDelta): string {
  const parts = Object.entries({ days, seconds, microseconds }).filter(([, amount]) => amount !== 0n);
  return `datetime.timedelta(${parts.map(([name, amount]) => `${name}=${amount}`).join(', ') || '0'})`;
}

export const monthNames = 'January February March April May June July August September October November December'.split(
  ' ',
);
export const dayNames = 'Monday Tuesday Wednesday Thursday Friday Saturday Sunday'.split(' ');

/** Directives that stand for several others, in the C locale. */
export const compoundDirectives: Readonly<Record<string, string>> = {
  c: '%a %b %e %H:%M:%S %Y',
  D: '%m/%d/%y',
  F: '%Y-%m-%d',
  r: '%I:%M:%S %p',
  R: '%H:%M',
  T: '%H:%M:%S',
  x: '%m/%d/%y',
  X: '%H:%M:%S',
};

type NumberField = readonly [value: number, width: number, padding?: string];

function directiveValues(value: DateTime): Record<string, string | NumberField> {
  const { year, month, day, hour, minute, second, microsecond, weekday, yearDay } = calendarOf(value);
  const iso = isoCalendar(value);
  const monthName = monthNames[month - 1] ?? '';
  const dayName = dayNames[weekday] ?? '';
  const sundayBased = (weekday + 1) % 7;
  const offset = value.offsetMinutes;
  return {
    a: dayName.slice(0, 3),
    A: dayName,
    b: monthName.slice(0, 3),
    B: monthName,
    C: [Math.floor(year / 100), 2],
    d: [day, 2],
    e: [day, 2, ' '],
    f: zeroPadded(microsecond, 6),
    g: [iso.year % 100, 2],
    G: [iso.year, 1],
    h: monthName.slice(0, 3),
    H: [hour, 2],
    I: [hour % 12 || 12, 2],
    j: [yearDay, 3],
    k: [hour, 2, ' '],
    l: [hour % 12 || 12, 2, ' '],
    m: [month, 2],
    M: [minute, 2],
    n: '\n',
    p: hour < 12 ? 'AM' : 'PM',
    P: hour < 12 ? 'am' : 'pm',
    s: [Math.floor(timestampOf(value)), 1],
    S: [second, 2],
    t: '\t',
    u: [weekday + 1, 1],
    U: [Math.floor((yearDay + 6 - sundayBased) / 7), 2],
    V: [iso.week, 2],
    w: [sundayBased, 1],
    W: [Math.floor((yearDay + 6 - weekday) / 7), 2],
    y: [year % 100, 2],
    Y: [year, 1],
    z: offsetText(offset, ''),
    ':z': offsetText(offset, ':'),
    Z: offset === null ? '' : `UTC${offset === 0 ? '' : offsetText(offset, ':')}`,
    '%': '%',
  };
}

/** Formats as Python does on glibc. `overrides` gives the text of directives, by letter. */
export function strftime(value: DateTime, format: string, overrides: Readonly<Record<string, string>> = {}): string {
  const values = { ...directiveValues(value), ...overrides };
  const expand = (text: string): string =>
    text.replace(/%([-_0^#]*)(\d{0,3})[EO]?(:z|.)/gs, (written, flags: string, width: string, letter: string) => {
      const compound = compoundDirectives[letter];
      const field = compound ? expand(compound) : values[letter];
      if (field === undefined) return written;
      const padFlag = flags.replace(/[\^#]/g, '').at(-1);
      if (typeof field !== 'string') {
        const [number, usualWidth, usualPadding = '0'] = field;
        const padding = padFlag === undefined ? usualPadding : padFlag === '0' ? '0' : ' ';
        return String(number).padStart(Math.max(Number(width), padFlag === '-' ? 0 : usualWidth), padding);
      }
      const padded = field.padStart(Number(width), padFlag === '0' ? '0' : ' ');
      if (flags.includes('#') && 'pZ'.includes(letter)) return padded.toLowerCase();
      return /[\^#]/.test(flags) ? padded.toUpperCase() : padded;
    });
  return expand(format);
}
