// EventBridge Scheduler finds these faults only in mid-deployment.

const rate = /^rate\([1-9]\d* (minute|hour|day)s?\)$/;
const once = /^at\(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\)$/;
const numericLimits = [59, 23, 31, 12, 7, 2199];

function isCron(expression: string): boolean {
  const fields = /^cron\(([\w*?,/# -]+)\)$/.exec(expression)?.[1]?.split(' ') ?? [];
  const isInRange = (field: string, index: number) =>
    (field.replace(/\/\d+/g, '').match(/\d+/g) ?? []).every((digits) => Number(digits) <= (numericLimits[index] ?? 0));
  return fields.length === 6 && (fields[2] === '?') !== (fields[4] === '?') && fields.every(isInRange);
}

export const isScheduleExpression = (expression: string): boolean =>
  rate.test(expression) || once.test(expression) || isCron(expression);

export const scheduleFault =
  'must be like rate(30 minutes) or cron(0 3 ? * SUN *): minute, hour, day, month, weekday and year, ' +
  'with "?" for either the day or the weekday';

export function isTimeZone(timeZone: string): boolean {
  try {
    return /^[A-Za-z]/.test(new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone);
  } catch {
    return false;
  }
}

export const timeZoneFault = 'must be a time zone such as Europe/Berlin';

export const isSplay = (seconds: number): boolean => seconds % 60 === 0 && seconds <= 86_400;
export const splayFault = 'must be whole minutes, up to a day';
