// A fake of Azure Service Bus: as much of its AMQP 1.0 as the Go SDK needs.
// It proves a client's wiring, and says nothing of the real service.
//
//   node fake.js [--cert FILE --key FILE]
//
// It listens on loopback until its input ends, accepts only the key "dummy", and
// prints a line for all that happens. Each line of input is one of the commands below.
import { createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';
import rhea from 'rhea';
import { Queue, stamp } from './queue.js';

const { types, message: amqp } = rhea;
const maxSize = 256 * 1024;
const batchFormat = 0x80013700;

const sources = new Map(); // the Queue of a queue or a subscription, by path
const targets = new Map(); // the Queues that a queue or a topic fills, by path
const refusals = new Map(); // what a target refuses, by path
const sockets = new Set();
let silent = false;

const commands = {
  // A queue or, with subscriptions, a topic. The lock period is in milliseconds.
  create(name, lock, ...subscriptions) {
    const paths = subscriptions.length ? subscriptions.map((s) => `${name}/Subscriptions/${s}`) : [name];
    paths.forEach((path) => sources.set(path, new Queue(path, Number(lock))));
    targets.set(name, paths.map((path) => sources.get(path)));
  },
  // Rejects, with an AMQP error condition, every transfer that holds a text.
  refuse: (name, condition, text) => refusals.set(name, { condition, text }),
  // Adds a message of several frames, with properties of the types that only .NET sets.
  dotnet(name) {
    const raw = (type, hex) => types.by_code[type].create(Buffer.from(hex, 'hex'));
    const described = (kind, value) => types.described(types.wrap_symbol(`com.microsoft:${kind}`), value);
    const application_properties = {
      price: raw(0x94, '303c00000000000000000000000007cf'),
      grade: types.wrap_char(0xe9),
      link: described('uri', types.wrap_string('https://example.com/a')),
      at: described('datetime-offset', raw(0x81, '089f7ff5f7b58000')),
    };
    accept(name, amqp.encode({ application_properties, body: amqp.data_section(Buffer.alloc(100_000)) }));
  },
  // Ends every lock of a source now.
  expire: (path) => sources.get(path).expireAll(),
  // Cuts every connection. Locks outlast it.
  drop: () => sockets.forEach((socket) => socket.destroy(new Error('dropped'))), // rhea hears only of errors
  // Stops reading, on present and later connections.
  silence() {
    silent = true;
    sockets.forEach((socket) => socket.pause());
  },
};

// Messages pass through as bytes, since rhea's decoding loses their types.
const decode = amqp.decode;
amqp.decode = (bytes) => Object.assign(decode(bytes), { bytes });

// Each in a turn of its own: rhea gives neighbours in one turn the same outcome.
function settle(delivery, error) {
  setImmediate(() => {
    delivery.update(true, (error ? amqp.rejected({ error }) : amqp.accepted()).described());
    delivery.remote_settled = true; // the client will not say so
  });
}

// attach mirrors the client's side of a link, and returns whether its address exists.
function attach(link, address, entities) {
  link.address = address;
  if (address !== '$cbs' && !entities.has(address) && !address.endsWith('/$management')) {
    link.close({ condition: 'amqp:not-found', description: `no entity ${address}` });
    return false;
  }
  const { snd_settle_mode, rcv_settle_mode } = link;
  Object.assign(link.local.attach, { snd_settle_mode, rcv_settle_mode, max_message_size: maxSize });
  link.set_source({ address });
  link.set_target({ address });
  return true;
}

rhea.on('receiver_open', ({ receiver }) => attach(receiver, receiver.target.address, targets));
rhea.on('sender_open', ({ sender }) => attach(sender, sender.source.address, sources) && sources.get(sender.address)?.attach(sender));
rhea.on('sendable', ({ sender }) => sources.get(sender.address)?.pump());

for (const [outcome, end] of Object.entries({ accepted: 'completed', modified: 'abandoned', released: 'released' })) {
  rhea.on(outcome, ({ sender, delivery }) => {
    const held = sources.get(sender.address)?.unlock(delivery.token, end);
    settle(delivery, !held && { condition: 'com.microsoft:message-lock-lost' });
  });
}

rhea.on('message', ({ receiver: { address }, session, delivery, message, format }) => {
  if (targets.has(address)) {
    return settle(delivery, accept(address, format === batchFormat ? message : message.bytes, format));
  }
  settle(delivery);
  const operation = operations[message.application_properties.operation];
  const [status, body] = operation(message.body, sources.get(address.replace('/$management', '')));
  session.find_sender().send({ correlation_id: message.message_id, application_properties: { 'status-code': types.wrap_int(status) }, body });
});

// accept stores a message or a batch, or returns why not.
function accept(name, bytes, format) {
  const refusal = refusals.get(name);
  if (bytes.length > maxSize) return { condition: 'amqp:link:message-size-exceeded' };
  if (refusal && bytes.includes(refusal.text)) return { condition: refusal.condition, description: 'the fake refuses it' };
  const messages = format === batchFormat ? [decode(bytes).body.content].flat() : [bytes];
  console.log('accepted', name, messages.length);
  targets.get(name).forEach((queue) => queue.add(messages));
}

// Each returns a status and a body.
const operations = {
  'put-token'(token) {
    const { sr, se, sig } = Object.fromEntries(token.split(' ')[1].split('&').map((field) => field.split('=')));
    return [decodeURIComponent(sig) === createHmac('sha256', 'dummy').update(`${sr}\n${se}`).digest('base64') ? 202 : 401];
  },
  'com.microsoft:peek-message'(request, queue) {
    const found = queue.peek(request['from-sequence-number'], request['message-count']);
    return found.length ? [200, { messages: types.wrap_list(found.map((m) => ({ message: stamp(m) }))) }] : [204];
  },
  'com.microsoft:renew-lock'({ 'lock-tokens': [token] }, queue) {
    const until = queue.renew(token.toString('hex'));
    return until ? [200, { expirations: types.wrap_array([until.getTime()], 0x83) }] : [410];
  },
  'com.microsoft:update-disposition'({ 'lock-tokens': [token], 'disposition-status': end }, queue) {
    return [queue.unlock(token.toString('hex'), end) ? 200 : 410];
  },
};

for (const event of ['error', 'protocol_error', 'disconnected']) {
  rhea.on(event, (cause) => console.log(event, cause.message ?? ''));
}

const { values: { cert, key } } = parseArgs({ options: { cert: { type: 'string' }, key: { type: 'string' } } });
rhea.sasl_server_mechanisms.enable_anonymous();
const server = rhea.listen({
  host: '127.0.0.1',
  port: 0,
  ...(cert && { transport: 'tls', cert: readFileSync(cert), key: readFileSync(key) }),
  noDelay: true,
  max_frame_size: 65536,
  session_buffer_size: { outgoing: 1e6 },
  autoaccept: false,
  treat_modified_as_released: false,
});
server.on('listening', () => console.log('listening', server.address().port));
server.on('connection', (socket) => {
  console.log('connected');
  sockets.add(socket.on('close', () => sockets.delete(socket)));
  if (silent) socket.pause();
});

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...args] = line.split(' ');
  commands[name](...args);
  console.log('done:', line);
}
process.exit();
