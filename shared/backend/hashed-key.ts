import { createHash } from 'node:crypto';

/** A host's name may be longer than either store allows for a key. */
export const hashedKey = (name: string): string => createHash('sha256').update(name).digest('hex');
