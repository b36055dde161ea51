import { sh } from './script.ts';

// Conditions on the kept shell that runs a script. `shell/host/fresh.sh` has the rules.

/** The login runs shell code, so any change to the host may alter what the next one gives. */
export const isLoginScripted = sh`[ -n "$_d_scripted" ]`;

/** After a change, a new login would still give a file module what this shell gives it. */
export const isLoginUnchanged = sh`{ [ -z "$_d_stamp" ] || (_d_moved=1 _d_lax=1; _d_fresh); }`;
