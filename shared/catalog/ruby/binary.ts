// What WebAssembly takes only from a module's own bytes.

const headerBytes = 8;
const [memorySection, exportSection] = [5, 7];

export const stackPointerExport = 'stack-pointer';

function readNumber(bytes: Buffer, start: number): { value: number; end: number } {
  let [value, end] = [0, start];
  do value += (bytes.readUInt8(end) & 0x7f) * 128 ** (end - start);
  while (bytes.readUInt8(end++) & 0x80);
  return { value, end };
}

const threeBytes = (value: number) => [(value & 0x7f) | 0x80, ((value >> 7) & 0x7f) | 0x80, value >> 14];

function withMaximum(memories: Buffer, pages: number): Buffer {
  const [count, hasMaximum] = [1, 1];
  return Buffer.of(count, hasMaximum, ...[readNumber(memories, 2).value, pages].flatMap(threeBytes));
}

/** The linker makes the stack pointer the first global. */
function withStackPointer(exports: Buffer): Buffer {
  const count = readNumber(exports, 0);
  const [isGlobal, index] = [3, 0];
  const entry = Buffer.of(stackPointerExport.length, ...Buffer.from(stackPointerExport), isGlobal, index);
  return Buffer.concat([Buffer.from(threeBytes(count.value + 1)), exports.subarray(count.end), entry]);
}

/** The same module, but its memory cannot grow past so many pages, and it exports its stack pointer. */
export function adapted(module: Buffer, mostPages: number): Buffer {
  const edits = new Map([
    [memorySection, (body: Buffer) => withMaximum(body, mostPages)],
    [exportSection, withStackPointer],
  ]);
  const pieces = [module.subarray(0, headerBytes)];
  for (let start = headerBytes; start < module.length; ) {
    const section = module.readUInt8(start);
    const size = readNumber(module, start + 1);
    const end = size.end + size.value;
    const body = edits.get(section)?.(module.subarray(size.end, end));
    pieces.push(body ? Buffer.of(section, ...threeBytes(body.length), ...body) : module.subarray(start, end));
    start = end;
  }
  return Buffer.concat(pieces);
}
