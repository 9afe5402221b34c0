import { randomBytes } from 'node:crypto';
import rhea from 'rhea';

const { types } = rhea;
const headerSection = 0x70;
const annotationsSection = 0x72;

// A Queue holds the messages of a queue or a subscription, and lends them under locks.
export class Queue {
  #messages = new Set(); // locked or not, oldest first
  #locked = new Map(); // by token
  #links = [];
  #sequence = 0;

  constructor(path, lockPeriod) {
    Object.assign(this, { path, lockPeriod });
  }

  attach(link) {
    this.#links.push(Object.assign(link, { lent: 0 }));
  }

  add(messages) {
    messages.forEach((bytes) => this.#messages.add({ bare: withoutAnnotations(bytes), sequence: ++this.#sequence, returns: 0 }));
    this.pump();
  }

  peek(from, count) {
    return [...this.#messages].filter((m) => m.sequence >= from).slice(0, count);
  }

  // pump lends messages for as long as a link has credit.
  pump() {
    this.#links = this.#links.filter((link) => link.is_remote_open());
    for (const m of this.#messages) {
      const link = this.#links.find((l) => l.lent < l.delivery_count + l.credit); // rhea counts only what it has written
      if (!link) return;
      if (m.until) continue;
      const token = randomBytes(16).toString('hex');
      this.#locked.set(token, m);
      this.#lock(token, 'delivered');
      link.lent++;
      link.send(stamp(m), tagOf(token), 0).token = token;
    }
  }

  // renew returns the lock's new end, unless it is lost.
  renew(token) {
    return this.#locked.has(token) && this.#lock(token, 'renewed');
  }

  // unlock returns whether the lock was held. Only a completed message is gone.
  unlock(token, end) {
    const m = this.#locked.get(token);
    if (!m) return false;
    console.log(end, this.path, m.sequence);
    clearTimeout(m.timer);
    m.until = undefined;
    m.returns++;
    this.#locked.delete(token);
    if (end === 'completed') this.#messages.delete(m);
    this.pump();
    return true;
  }

  expireAll() {
    [...this.#locked.keys()].forEach((token) => this.unlock(token, 'expired'));
  }

  #lock(token, event) {
    const m = this.#locked.get(token);
    console.log(event, this.path, m.sequence);
    clearTimeout(m.timer);
    m.timer = setTimeout(() => this.unlock(token, 'expired'), this.lockPeriod);
    return (m.until = new Date(Date.now() + this.lockPeriod));
  }
}

// A delivery's tag is its lock token in the byte order of a .NET GUID.
function tagOf(token) {
  const tag = Buffer.from(token, 'hex');
  tag.subarray(0, 4).swap32();
  tag.subarray(4, 8).swap16();
  return tag;
}

function withoutAnnotations(bytes) {
  const reader = new types.Reader(bytes);
  let start = 0;
  while (reader.remaining() && reader.read().descriptor.value <= annotationsSection) start = reader.position;
  return bytes.subarray(start);
}

// stamp returns a message's bytes, with the broker's header and annotations.
export function stamp({ bare, sequence, until, returns }) {
  const annotations = { 'x-opt-sequence-number': types.wrap_long(sequence), ...(until && { 'x-opt-locked-until': until }) };
  const writer = new types.Writer();
  writer.write(types.described(types.wrap_ulong(headerSection), types.wrap_list([null, null, null, null, types.wrap_uint(returns)])));
  writer.write(types.described(types.wrap_ulong(annotationsSection), types.wrap_symbolic_map(annotations)));
  return Buffer.concat([writer.toBuffer(), bare]);
}
