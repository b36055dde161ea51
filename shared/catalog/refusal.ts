import { DroverError } from '../utilities/diagnostic.ts';

/** Puppet would have gone on, so Ruby code may not rescue it. */
export class Refusal extends DroverError {}
