import { isAscii } from 'node:buffer';
import { dumpJson } from '../../formats/json.ts';
import { ModuleFailure } from '../../host/failure.ts';
import { encodeText } from '../../utilities/bytes.ts';
import { pyStr } from '../../values/text.ts';
import { isDict, isList, typeName, type Value } from '../../values/value.ts';

export interface Body {
  readonly bytes: Uint8Array | undefined;
  readonly contentType: string | undefined;
}

export const formType = 'application/x-www-form-urlencoded';

function formText(body: Value): string {
  const pairs = isDict(body) ? [...body] : body;
  if (!isList(pairs)) return pyStr(pairs);
  const form = new URLSearchParams();
  for (const pair of pairs) {
    if (!isList(pair) || pair.length !== 2) {
      throw new ModuleFailure('failed to parse body as form_urlencoded: each entry must be a name and a value');
    }
    const [name = '', values = null] = pair;
    for (const value of isList(values) ? values : [values]) if (value !== null) form.append(pyStr(name), pyStr(value));
  }
  return form.toString().replaceAll('*', '%2A').replaceAll('%7E', '~');
}

export function encodeBody(body: Value | undefined, format: 'raw' | 'json' | 'form-urlencoded'): Body {
  if (format === 'json') {
    const text = typeof body === 'string' ? body : dumpJson(body ?? null);
    return { bytes: encodeText(text), contentType: 'application/json' };
  }
  if (body === undefined) return { bytes: undefined, contentType: format === 'raw' ? undefined : formType };
  if (format === 'raw' && typeof body !== 'string') {
    throw new ModuleFailure(
      `A raw body must be text, not ${typeName(body)}. Set "body_format" to json or form-urlencoded.`,
    );
  }
  return { bytes: encodeText(formText(body)), contentType: formType };
}

export interface Part {
  readonly name: string;
  readonly fileName: string | undefined;
  readonly contentType: string;
  readonly content: Uint8Array;
  /** Only for the content of a file. */
  readonly encoding?: 'base64' | '7or8bit';
}

const parameter = (text: string) => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;

/** One character for each byte. As in mail, every line ends in CRLF. */
function transferred({ content, encoding }: Part): { readonly label: string | undefined; readonly text: string } {
  const bytes = Buffer.from(content);
  if (encoding === 'base64') return { label: encoding, text: bytes.toString('base64').replace(/.{1,76}/g, '$&\r\n') };
  const text = bytes.toString('latin1').replace(/\r\n?|\n/g, '\r\n');
  return { label: encoding && (isAscii(bytes) ? '7bit' : '8bit'), text };
}

/** Ansible sends the parts in the order of their names. */
export function encodeMultipart(parts: readonly Part[], boundary: string): Body {
  const pieces = parts
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((part) => {
      const { name, fileName, contentType } = part;
      if (/[\r\n]/.test(contentType)) throw new ModuleFailure(`The mime_type of "${name}" holds a line break.`);
      const { label, text } = transferred(part);
      const headers = [
        ...(label ? [`Content-Transfer-Encoding: ${label}`] : []),
        `Content-Type: ${contentType}`,
        `Content-Disposition: form-data; name=${parameter(name)}${fileName ? `; filename=${parameter(fileName)}` : ''}`,
      ];
      return [encodeText(`--${boundary}\r\n${headers.join('\r\n')}\r\n\r\n`), Buffer.from(`${text}\r\n`, 'latin1')];
    });
  const bytes = Buffer.concat([...pieces, encodeText(`--${boundary}--\r\n`)]);
  return { bytes, contentType: `multipart/form-data; boundary="${boundary}"` };
}
