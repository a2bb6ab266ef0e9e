import protobuf from "protobufjs";
import type { Random } from "../functions/random.ts";

const SMALL = [-3, -2, -1, 0, 0, 1, 1, 2, 3, 4, 5, 7, 8];
const LARGE = [65, 1000, 2 ** 31 - 1, 2 ** 31, 2 ** 32 + 1, 2 ** 40, 2 ** 53, -(2 ** 31), -(2 ** 40)];
const FLOATS = [0, -0, -1, 0.5, 2, 1e-40, 1e9, 3e38, NaN, Infinity, -Infinity];
const WORDS = [
  "",
  "constructor",
  "__proto__",
  "toString",
  "ai.onnx",
  "ai.onnx.ml",
  "local",
  "x",
  "y__1",
  "../w",
  "-1",
  "1e99",
];

/** One to three edits that know nothing of the format. */
export function mutateBytes(random: Random, original: Uint8Array): Uint8Array {
  const bytes = [...original];
  const position = (): number => random.integer(0, bytes.length - 1);
  const edits = [
    () => bytes.splice(position(), 1, random.integer(0, 255)),
    () => bytes.splice(position(), 1, random.pick([0, 1, 2, 0x39, 0x7f, 0x80, 0xff])),
    (at = position()) => bytes.splice(at, 1, bytes[at] ^ (1 << random.integer(0, 7))),
    () => bytes.splice(position(), random.integer(1, 8)),
    (from = position()) => bytes.splice(position(), 0, ...bytes.slice(from, from + random.integer(1, 32))),
    () => bytes.splice(position(), random.pick([1, 5]), 0xff, 0xff, 0xff, 0xff, random.pick([0x07, 0x0f, 0xff])),
    () => bytes.splice(position()),
  ];
  for (let count = random.pick([1, 1, 2, 3]); count > 0; count--) random.pick(edits)();
  return Uint8Array.from(bytes);
}

let schema: protobuf.Root | undefined;

function messageType(name: string): protobuf.Type {
  schema ??= protobuf.loadSync("proto/onnx.proto").resolveAll() as protobuf.Root;
  return schema.lookupType(`onnx.${name}`);
}

type Fields = Record<string, unknown>;

interface Slot {
  readonly owner: Fields;
  readonly field: protobuf.Field;
}

/** Every field of a message and of those in it, set or not. */
function slotsOf(owner: Fields, type: protobuf.Type): Slot[] {
  return type.fieldsArray.flatMap((field) => {
    const inner = field.resolvedType;
    const nested =
      inner instanceof protobuf.Type ? valuesIn({ owner, field }).flatMap((item) => slotsOf(item, inner)) : [];
    return [{ owner, field }, ...nested];
  });
}

const valuesIn = ({ owner, field }: Slot): Fields[] => [owner[field.name] ?? []].flat() as Fields[];

/** Edits messages field by field, so that they stay well-formed and get past the reader. */
export class MessageMutator {
  private readonly type: protobuf.Type;
  /** What each field holds in the seeds. A value that is right elsewhere gets furthest. */
  private readonly seen = new Map<protobuf.Field, unknown[]>();

  constructor(typeName: string, seeds: readonly Uint8Array[]) {
    this.type = messageType(typeName);
    for (const slot of seeds.flatMap((seed) => slotsOf(this.decode(seed), this.type)))
      this.seen.set(slot.field, [...(this.seen.get(slot.field) ?? []), ...valuesIn(slot)]);
  }

  mutate(random: Random, bytes: Uint8Array): Uint8Array {
    const message = this.decode(bytes);
    for (let count = random.pick([1, 1, 1, 2, 3]); count > 0; count--) {
      const slots = slotsOf(message, this.type);
      const filled = slots.filter((slot) => valuesIn(slot).length > 0);
      this.edit(random, random.pick(filled.length > 0 && random.integer(0, 5) > 0 ? filled : slots), filled);
    }
    return new Uint8Array(this.type.encode(this.type.fromObject(message)).finish());
  }

  private decode(bytes: Uint8Array): Fields {
    return this.type.toObject(this.type.decode(bytes), { longs: Number });
  }

  private edit(random: Random, slot: Slot, neighbours: readonly Slot[]): void {
    const { owner, field } = slot;
    const value = structuredClone(this.valueFor(random, field, neighbours));
    if (!field.repeated) {
      owner[field.name] = random.integer(0, 5) > 0 ? value : undefined;
      return;
    }
    const items: unknown[] = valuesIn(slot);
    const at = random.integer(0, Math.max(0, items.length - 1));
    owner[field.name] = random.pick([
      () => items.toSpliced(at, 1, value),
      () => items.toSpliced(at, 1, value),
      () => items.toSpliced(at, 1),
      () => [...items, value],
      () => items.toReversed(),
      () => [],
    ])();
  }

  private valueFor(random: Random, field: protobuf.Field, neighbours: readonly Slot[]): unknown {
    const { type, resolvedType } = field;
    const isName = (other: protobuf.Field): boolean =>
      /^(name|input|output)$/.test(other.name) && other.type === "string";
    const near = neighbours.filter((slot) => slot.field === field || (isName(field) && isName(slot.field)));
    const known = random.flag() ? near.flatMap(valuesIn) : (this.seen.get(field) ?? []);
    if (resolvedType instanceof protobuf.Enum) return random.pick(Object.values(resolvedType.values));
    if (known.length > 0 && random.integer(0, 3) >= (/int|float|double/.test(type) ? 3 : 1)) return random.pick(known);
    if (resolvedType) return {};
    if (type === "string") return random.pick(WORDS);
    if (type === "bytes")
      return random.flag() ? Buffer.from(random.pick(WORDS)) : new Uint8Array(random.integer(0, 16));
    if (type === "float" || type === "double") return random.pick(FLOATS);
    return /version|type/i.test(field.name) ? random.integer(0, 28) : random.pick(random.pick([SMALL, SMALL, LARGE]));
  }
}

/** Replaces, removes or renames one member, at any depth. */
export function mutateJson(random: Random, json: unknown): unknown {
  const members = typeof json === "object" && json !== null ? Object.entries(json) : [];
  if (members.length === 0 || random.integer(0, 7) === 0)
    return random.pick(
      random.pick([SMALL, LARGE, WORDS, [null, true, 1.5, [], {}, [null], [[]], [{}], "float", "Add"]]),
    );
  const at = random.integer(0, members.length - 1);
  const [key, value] = members[at];
  const edited = random.pick([
    () => members.with(at, [key, mutateJson(random, value)]),
    () => members.with(at, [key, mutateJson(random, value)]),
    () => members.with(at, [key, mutateJson(random, value)]),
    () => members.with(at, [random.pick(WORDS), value]),
    () => members.toSpliced(at, 1),
  ])();
  return Array.isArray(json) ? edited.map(([, item]) => item) : Object.fromEntries(edited);
}
