import { type Script, sh } from '../transport/script.ts';

// Pieces of shell that scripts for the host are built from.

/** Administrators' programs are often missing from an ordinary account's PATH. */
export const withAdminPath = sh`PATH=$PATH:/sbin:/usr/sbin:/usr/local/sbin`;

/** What our own scripts run in. In the C locale programs start faster, and complain in known words. */
export const plainEnvironment = sh`users_locale=\${LC_ALL-} users_path=$PATH; export LC_ALL=C; ${withAdminPath}`;
/** Takes back what the transport adds to the task's PATH. See `RequestOptions.hasUsersPath`. */
export const usersPath = sh`PATH=\${drover_users_path-$PATH}`;
/** Takes back `plainEnvironment`, in a subshell for a program of the user's. */
export const usersEnvironment = sh`PATH=$users_path LC_ALL=$users_locale; ${usersPath}; [ -n "$LC_ALL" ] || unset LC_ALL`;

export const isLinux = sh`[ -d /proc/sys/kernel ]`;
export const runsSystemd = sh`[ -d /run/systemd/system ]`;
export const has = (program: string): Script => sh`command -v ${program} >/dev/null`;

/** The words of an option that is given only if it has a value. */
export const option = (flag: string, value: string | number | undefined): string[] =>
  value === undefined ? [] : [flag, String(value)];
export const flag = (name: string, isOn: boolean | undefined): string[] => (isOn ? [name] : []);
