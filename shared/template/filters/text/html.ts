import { lazyLibrary } from '../../../utilities/lazy-library.ts';
import { pyStr, sliceText, textLength } from '../../../values/text.ts';
import type { Filter } from '../../plugin.ts';
import {
  type Bound,
  define,
  dict,
  flag,
  integer,
  items,
  nullable,
  optional,
  printed,
  refuse,
  text,
} from '../signature.ts';

const escapes: Readonly<Record<string, string>> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&#34;',
  "'": '&#39;',
};
const escapeHtml = (content: string): string => content.replace(/[&<>"']/g, (mark) => escapes[mark] ?? mark);

const linkParameters = {
  trim_url_limit: nullable(integer),
  nofollow: optional(flag, false),
  target: nullable(printed),
  rel: nullable(text),
  extra_schemes: nullable(items),
};

const webAddress =
  /^(?:(?:https?:\/\/|www\.)(?:[\w%-]+\.)*(?:[a-z]{2,63}|xn--[\w%]{2,59})|(?:[\w%-]{2,63}\.)+(?:com|net|int|edu|gov|org|info|mil)|https?:\/\/(?:\d{1,3}(?:\.\d{1,3}){3}|\[[\da-f:]+\]))(?::\d{1,5})?(?:[/?#]\S*)?$/i;
const mailAddress = /^(?:mailto:(\S+@\w[\w.-]*\.\w+)|(?!www\.|@)([^\s:]+@\w[\w.-]*\.\w+))$/;

function linked(address: string, args: Bound<typeof linkParameters>): string {
  const relations = new Set(['noopener', ...(args.rel?.match(/\S+/g) ?? []), ...(args.nofollow ? ['nofollow'] : [])]);
  const attributes = ` rel="${escapeHtml([...relations].sort().join(' '))}"${args.target ? ` target="${escapeHtml(args.target)}"` : ''}`;
  if (webAddress.test(address)) {
    const limit = args.trim_url_limit ?? Infinity;
    const label = textLength(address) > limit ? `${sliceText(address, 0, limit)}...` : address;
    return `<a href="${/^https?:\/\//.test(address) ? '' : 'https://'}${address}"${attributes}>${label}</a>`;
  }
  const mail = mailAddress.exec(address)?.slice(1).join('');
  if (mail) return `<a href="mailto:${mail}">${mail}</a>`;
  const hasScheme = args.extra_schemes?.map(pyStr).some((scheme) => address !== scheme && address.startsWith(scheme));
  return hasScheme ? `<a href="${address}"${attributes}>${address}</a>` : address;
}

/** Punctuation around a word is no part of the link, except brackets that close inside it. */
function linkWord(word: string, args: Bound<typeof linkParameters>): string {
  const head = /^(?:\(|&lt;)*/.exec(word)?.[0] ?? '';
  let tail = /(?<![).,]|&gt;)(?:[).,]|&gt;)*$/.exec(word)?.[0] ?? '';
  let middle = word.slice(head.length, word.length - tail.length);
  for (const [open, close] of [
    ['(', ')'],
    ['&lt;', '&gt;'],
  ] as const) {
    const opened = middle.split(open).length - 1;
    if (opened <= middle.split(close).length - 1) continue;
    for (let moved = 0; moved < opened && tail.includes(close); moved++) {
      const end = tail.indexOf(close) + close.length;
      [middle, tail] = [middle + tail.slice(0, end), tail.slice(end)];
    }
  }
  return head + linked(middle, args) + tail;
}

/** Markup that never closes is matched too, and kept, so that the text is read only once. */
const unlessClosed = (markup: string, close: string): string => (close ? '' : markup);

const entities = lazyLibrary(() => import('entities/decode'));
const escapeFilter = define(printed, {}, escapeHtml);

export const htmlFilters: Record<string, Filter> = {
  e: escapeFilter,
  escape: escapeFilter,
  forceescape: escapeFilter,
  safe: define(printed, {}, (input) => input),
  striptags: define(printed, {}, (input) =>
    entities().decodeHTML(
      input
        .replace(/<!--.*?(-->|$)/gs, unlessClosed)
        .replace(/<[^>]*(>|$)/g, unlessClosed)
        .trim()
        .replace(/\s+/g, ' '),
    ),
  ),
  urlize: define(printed, linkParameters, (input, args) =>
    escapeHtml(input).replace(/\S+/g, (word) => linkWord(word, args)),
  ),
  xmlattr: define(dict, { autospace: optional(flag, true) }, (input, { autospace }) => {
    const attributes = [...input]
      .filter(([, value]) => value !== null)
      .map(([key, value]) => {
        const name = text(key, 'each key');
        if (/[\t-\r />=]/.test(name)) refuse(`'${name}' is not a valid attribute name`);
        return `${escapeHtml(name)}="${escapeHtml(pyStr(value))}"`;
      });
    return (autospace && attributes.length > 0 ? ' ' : '') + attributes.join(' ');
  }),
};
