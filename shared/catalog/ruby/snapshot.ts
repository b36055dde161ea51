export const pageBytes = 65_536;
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
