export function splitName(fullName: string): { collection: string; name: string } {
  const parts = fullName.split('.');
  return { collection: parts.slice(0, 2).join('.'), name: parts.slice(2).join('.') };
}
