const mostInChunks = 16 * 2 ** 20;
const reservedBytes = 500 * 2 ** 20;

/**
 * Joins chunks of bytes. Doing that at the end would need their size twice over, so many bytes move to one large
 * buffer as they come. The system gives that buffer memory only as far as it is written.
 */
export class ByteCollector {
  private reserve: Buffer | undefined;
  private filled = 0;
  /** They follow what is in the reserve. */
  private readonly chunks: Buffer[] = [];
  private size = 0;

  push(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.size += chunk.length;
    if (this.size <= mostInChunks || this.size > reservedBytes) return;
    this.reserve ??= Buffer.allocUnsafeSlow(reservedBytes);
    for (const waiting of this.chunks.splice(0)) this.filled += waiting.copy(this.reserve, this.filled);
  }

  bytes(): Buffer {
    const reserved = this.reserve?.subarray(0, this.filled);
    if (reserved && this.chunks.length === 0) return reserved;
    return Buffer.concat(reserved ? [reserved, ...this.chunks] : this.chunks);
  }
}
