// EventBridge Scheduler finds these faults only in mid-deployment.

const rate = /^rate\([1-9]\d* (minute|hour|day)s?\)$/;
const once = /^at\(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\)$/;

/** Each field's lowest and highest number, and the words that it takes. */
const cronFields = [
  [0, 59],
  [0, 23],
  [1, 31, /^(L|W|LW)$/i],
  [1, 12, /^(JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC)$/i],
  [1, 7, /^(L|(SUN|MON|TUE|WED|THU|FRI|SAT)L?)$/i],
  [1970, 2199],
] as const;

function isCron(expression: string): boolean {
  const fields = /^cron\(([\w*?,/# -]+)\)$/.exec(expression)?.[1]?.split(' ') ?? [];
  const fits = ([lowest, highest, words]: (typeof cronFields)[number], index: number) =>
    (fields[index]?.replace(/[/#]\d+/g, '').match(/\d+|[a-z_]+/gi) ?? []).every(
      (part) => words?.test(part) || (Number(part) >= lowest && Number(part) <= highest),
    );
  return fields.length === 6 && (fields[2] === '?') !== (fields[4] === '?') && cronFields.every(fits);
}

export const isScheduleExpression = (expression: string): boolean =>
  rate.test(expression) || once.test(expression) || isCron(expression);

export const scheduleFault =
  'must be like rate(30 minutes) or cron(0 3 ? * SUN *): minute, hour, day, month, weekday and year, ' +
  'with "?" for either the day or the weekday. Weekdays are SUN to SAT, or 1 to 7 from Sunday';

/** As the time zone database spells it, whatever the letter case that it is given in. */
export function timeZoneNamed(timeZone: string): string | undefined {
  try {
    return /^[A-Za-z].*/.exec(new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone)?.[0];
  } catch {
    return undefined;
  }
}

export const isTimeZone = (timeZone: string): boolean => timeZoneNamed(timeZone) !== undefined;

export const timeZoneFault = 'must be a time zone such as Europe/Berlin';

export const isSplay = (seconds: number): boolean => seconds % 60 === 0 && seconds <= 86_400;
export const splayFault = 'must be whole minutes, up to a day';
