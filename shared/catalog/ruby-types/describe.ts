import type { TypeSchema } from './schema.ts';

/** Finds the namevar in the text of a type's file. Its parameters are left for the host to judge. */
export function describeType(text: string): TypeSchema {
  const attributes = text.split(/(?=^\s*new(?:param|property)\b)/m).slice(1);
  const classic = attributes.filter((code) =>
    /^\s*isnamevar\b|namevar(?::| =>) true|^\s*newparam\(:name\b/m.test(code),
  );
  const modern = [...text.matchAll(/(\w+): +\{[^{}]*behaviou?r: +:namevar/g)].map(([, name = '']) => name);
  const keys = [...classic.map((code) => /:(\w+)/.exec(code)?.[1] ?? 'name'), ...modern];
  return { parameters: undefined, keys: keys.length === 1 ? keys : ['name'], allowsTwins: keys.length > 1 };
}
