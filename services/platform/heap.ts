import { setFlagsFromString } from 'node:v8';

/** For a process that decodes readings all day. These cannot be given in NODE_OPTIONS, so they are set here. */
export function tuneHeap(): void {
  // Readings are made in bursts that outlive one collection, so V8 would start allocating all of them as long-lived.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // On a machine with memory to spare, V8 lets garbage grow to three times what is in use.
  setFlagsFromString('--heap-growing-percent=50');
}
