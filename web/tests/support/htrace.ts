// Writes a SmartPerf trace, which is the simplest way to have faults of any kind at exact times.

import { writeFileSync } from "node:fs";

const KINDS = ["file-backed-in", "page-cache-hit", "swap-from-zram", "swap-from-disk", "zero-fill"] as const;
const FAULT_TAG = 3;

export interface MadeFault {
  tid: number;
  start: number;
  duration: number;
  address: number;
  kind: (typeof KINDS)[number];
}

export function writeFaults(path: string, faults: MadeFault[]): void {
  const header = Buffer.alloc(1024);
  header.write("EBPFFILE");
  header.writeUInt32LE(header.length, 8);
  const items = faults.map(({ tid, start, duration, address, kind }) => {
    const item = Buffer.alloc(8 + 80);
    // The tag, the length, the pid and the tid.
    for (const [place, value] of [FAULT_TAG, 80, 1, tid].entries()) item.writeUInt32LE(value, 4 * place);
    item.writeBigUInt64LE(BigInt(start), 24);
    item.writeBigUInt64LE(BigInt(start + duration), 32);
    item.writeBigUInt64LE(BigInt(address), 56);
    item.writeUInt32LE(1, 64);
    item.writeUInt16LE(KINDS.indexOf(kind) + 1, 70);
    item.write(`thread-${tid}`, 72);
    return item;
  });
  writeFileSync(path, Buffer.concat([header, ...items]));
}
