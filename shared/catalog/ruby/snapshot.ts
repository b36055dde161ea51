const pageBytes = 65_536;
const emptyPage = Buffer.alloc(pageBytes);

const pagesOf = ({ buffer }: WebAssembly.Memory): Buffer[] =>
  Array.from({ length: buffer.byteLength / pageBytes }, (_, page) => Buffer.from(buffer, page * pageBytes, pageBytes));

/** A copy of an instance's memory. Between two jobs, that is all of its state. */
export class Snapshot {
  private readonly pages: Buffer[];

  constructor(memory: WebAssembly.Memory) {
    this.pages = pagesOf(memory).map((page) => (page.equals(emptyPage) ? emptyPage : Buffer.from(page)));
  }

  get bytes(): number {
    return this.pages.length * pageBytes;
  }

  /** Pages that are right already are not written, so the system need not provide those that were never used. */
  restore(memory: WebAssembly.Memory): void {
    if (memory.buffer.byteLength < this.bytes) memory.grow((this.bytes - memory.buffer.byteLength) / pageBytes);
    for (const [index, page] of pagesOf(memory).entries()) {
      const saved = this.pages[index] ?? emptyPage;
      if (!page.equals(saved)) page.set(saved);
    }
  }
}

const memorySection = 5;

function readNumber(bytes: Buffer, start: number): { value: number; end: number } {
  let [value, end] = [0, start];
  do value += (bytes.readUInt8(end) & 0x7f) * 128 ** (end - start);
  while (bytes.readUInt8(end++) & 0x80);
  return { value, end };
}

/** The same module, but its memory cannot grow past a size. WebAssembly takes that limit only from the module itself. */
export function withMemoryLimit(module: Buffer, bytes: number): Buffer {
  let start = 8;
  let size = readNumber(module, start + 1);
  while (module[start] !== memorySection) {
    start = size.end + size.value;
    size = readNumber(module, start + 1);
  }
  const threeBytes = (pages: number) => [(pages & 0x7f) | 0x80, ((pages >> 7) & 0x7f) | 0x80, pages >> 14];
  const [count, hasMaximum] = [1, 1];
  const body = [count, hasMaximum, ...[readNumber(module, size.end + 2).value, bytes / pageBytes].flatMap(threeBytes)];
  const section = Buffer.of(memorySection, body.length, ...body);
  return Buffer.concat([module.subarray(0, start), section, module.subarray(size.end + size.value)]);
}
