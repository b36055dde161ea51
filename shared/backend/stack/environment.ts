import { realPath } from './paths.ts';

type Variables = Readonly<Record<string, string>>;

// AWS credentials and all that leads to them, and what describes the caller's own machine.
const staysAtHome = /^(AWS_(?!(DEFAULT_)?REGION$).*|EC2_(ACCESS_KEY|SECRET_KEY|SECURITY_TOKEN)|SSH_AUTH_SOCK|TMPDIR)$/;

/** The part of the caller's environment that a run on a stack sees. */
export const travellingEnvironment = (env: Variables): Variables =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !staysAtHome.test(name)));

/** What lookups and local commands see. Of the function's own environment they get only the way to its programs. */
export function executorEnvironment(env: Variables, ownPath = ''): Variables {
  const folders = new Set([env.PATH ?? '', ownPath].flatMap((path) => path.split(':')));
  folders.delete('');
  return { ...travellingEnvironment(env), PATH: [...folders].join(':') };
}

/** This process's time zone, as `TZ` would name it on another machine. */
export function ownTimeZone(): string | undefined {
  const { TZ } = process.env;
  const file = /^:?(\/.*)/.exec(TZ ?? '')?.[1];
  if (file) return realPath(file).split('/zoneinfo/')[1];
  return TZ || Intl.DateTimeFormat().resolvedOptions().timeZone;
}

/** For all that this process does with dates. An executor serves one run at a time. */
export function setTimeZone(timeZone = 'UTC'): void {
  process.env.TZ = timeZone;
}
