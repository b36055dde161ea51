export const largestReply = 500 * 2 ** 20;
const mostInChunks = 16 * 2 ** 20;

/**
 * Collects a command's output. Joining the chunks of a large one would need its size twice over, so it moves to a
 * buffer that could hold any reply. The system gives that buffer memory only as far as it is written.
 */
export class OutputBuffer {
  private readonly chunks: Buffer[] = [];
  private whole: Buffer | undefined;
  private size = 0;

  push(chunk: Buffer): void {
    if (!this.whole && this.size > mostInChunks) {
      this.whole = Buffer.allocUnsafeSlow(largestReply);
      let position = 0;
      for (const earlier of this.chunks.splice(0)) position += earlier.copy(this.whole, position);
    }
    if (this.whole) chunk.copy(this.whole, this.size);
    else this.chunks.push(chunk);
    this.size += chunk.length;
  }

  bytes(): Buffer {
    return this.whole?.subarray(0, this.size) ?? Buffer.concat(this.chunks);
  }
}
