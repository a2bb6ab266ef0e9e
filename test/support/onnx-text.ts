// Parses ONNX text syntax into the plain objects that protobufjs encodes. It shares no code with our codec.

const TYPES =
  "undefined float uint8 int8 uint16 int16 int32 int64 string bool float16 double uint32 uint64 complex64 complex128 bfloat16 float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz uint4 int4 float4e2m1 float8e8m0 uint2 int2 float6e2m3 float6e3m2".split(
    " ",
  );
const CONTAINERS = { seq: "sequenceType", optional: "optionalType" };
const VALUE_FIELDS = { float: "f", int: "i", string: "s", tensor: "t", graph: "g" };
const TOKEN = /#.*|"(?:[^"\\]|\\.)*"|=>|-?(?:inf|nan)\b|-?\d+\.?\d*(?:e[-+]?\d+)?|[A-Za-z_][\w.]*|\S/g;

const isNumber = (token) => /^-?(\d|inf$|nan$)/.test(token);
const numberOf = (token) => Number(token.replace("inf", "Infinity"));
const longOf = (token) => ({ low: Number(BigInt.asIntN(32, BigInt(token))), high: Number(BigInt(token) >> 32n) });
const bytesOf = (token) => Buffer.from(JSON.parse(token));

class Parser {
  constructor(text) {
    this.tokens = text.match(TOKEN).filter((token) => !token.startsWith("#"));
    this.at = 0;
  }

  peek(ahead = 0) {
    return this.tokens[this.at + ahead];
  }

  take() {
    if (this.at >= this.tokens.length) throw new Error("unexpected end of the model text");
    return this.tokens[this.at++];
  }

  accept(token) {
    return this.peek() === token && this.take();
  }

  expect(token) {
    if (!this.accept(token))
      throw new Error(`expected ${token} at: ${this.tokens.slice(this.at, this.at + 8).join(" ")}`);
  }

  list(open, close, item) {
    const items = [];
    this.expect(open);
    if (this.accept(close)) return items;
    do items.push(item());
    while (this.accept(","));
    this.expect(close);
    return items;
  }

  optionalList(open, close, item) {
    return this.peek() === open ? this.list(open, close, item) : [];
  }

  name() {
    if ([",", ")", "="].includes(this.peek())) return "";
    const token = this.take();
    return token.startsWith('"') ? JSON.parse(token) : token;
  }

  startsType() {
    return (TYPES.includes(this.peek()) || this.peek() in CONTAINERS) && ![",", ")", ">"].includes(this.peek(1));
  }

  /** `float` is a scalar, and `float[]` has an unknown rank. */
  type() {
    const word = this.take();
    if (word in CONTAINERS) return { [CONTAINERS[word]]: { elemType: this.list("(", ")", () => this.type())[0] } };
    const isScalar = this.peek() !== "[";
    const dim = this.optionalList("[", "]", () => {
      if (this.peek().startsWith('"')) return { dimParam: this.name() };
      const size = this.name();
      return size === "?" ? {} : isNumber(size) ? { dimValue: Number(size) } : { dimParam: size };
    });
    return { tensorType: { elemType: TYPES.indexOf(word), shape: isScalar || dim.length > 0 ? { dim } : undefined } };
  }

  /** As in the standard's parser, narrow floats are given as their bit patterns. */
  tensor({ tensorType: { elemType, shape } }, name) {
    const tokens = this.list("{", "}", () => this.take());
    const [field, convert] = {
      float: ["floatData", numberOf],
      double: ["doubleData", numberOf],
      string: ["stringData", bytesOf],
      int64: ["int64Data", longOf],
      uint64: ["uint64Data", longOf],
      uint32: ["uint64Data", longOf],
    }[TYPES[elemType]] ?? ["int32Data", numberOf];
    return { name, dataType: elemType, dims: shape.dim.map(({ dimValue }) => dimValue), [field]: tokens.map(convert) };
  }

  attributeValue(kind) {
    if (kind === "type_proto") return ["type_proto", this.type()];
    if (this.startsType()) {
      const type = this.type();
      const name = ["{", "="].includes(this.peek()) ? undefined : this.name();
      this.accept("=");
      return ["tensor", this.tensor(type, name)];
    }
    if (this.peek(1) === "(") return ["graph", this.graph()];
    const token = this.take();
    if (!isNumber(token)) return ["string", bytesOf(token)];
    return kind?.startsWith("float") || /[.ein]/.test(token) ? ["float", numberOf(token)] : ["int", longOf(token)];
  }

  attribute() {
    const name = this.take();
    const kind = this.accept(":") ? this.take() : undefined;
    if (!this.accept("=")) return name;
    if (this.accept("@")) return { name, refAttrName: this.take(), type: kind?.toUpperCase() };
    if (this.peek() !== "[") {
      const [found, value] = this.attributeValue(kind);
      return { name, type: found.toUpperCase(), [VALUE_FIELDS[found] ?? "tp"]: value };
    }
    const items = this.list("[", "]", () => this.attributeValue(kind));
    const plural = kind ?? `${items[0]?.[0] ?? "int"}s`;
    return { name, type: plural.toUpperCase(), [plural]: items.map(([, value]) => value) };
  }

  node() {
    const [name] = this.optionalList("[", "]", () => this.name());
    const output = [];
    do output.push(this.name());
    while (this.accept(","));
    this.expect("=");
    const parts = this.take().split(".");
    const overload = this.accept(":") ? this.take() : undefined;
    const attribute = this.optionalList("<", ">", () => this.attribute());
    const input = this.list("(", ")", () => this.name());
    attribute.push(...this.optionalList("<", ">", () => this.attribute()));
    return { name, output, input, attribute, overload, opType: parts.pop(), domain: parts.join(".") || undefined };
  }

  nodes() {
    const nodes = [];
    for (this.expect("{"); !this.accept("}"); ) nodes.push(this.node());
    return nodes;
  }

  graph() {
    const name = this.name();
    const initializer = [];
    const valueInfo = () => {
      const type = this.startsType() ? this.type() : undefined;
      const info = { name: this.name(), type };
      if (this.accept("=")) initializer.push(this.tensor(type, info.name));
      return info;
    };
    const input = this.list("(", ")", valueInfo);
    this.expect("=>");
    const output = this.list("(", ")", valueInfo);
    const infos = this.optionalList("<", ">", valueInfo);
    const declared = infos.filter((info) => !initializer.some((tensor) => tensor.name === info.name));
    return { name, input, output, initializer, valueInfo: declared, node: this.nodes() };
  }

  header() {
    const entry = () => {
      const key = this.take().replace(/_(.)/g, (_, letter) => letter.toUpperCase());
      this.expect(":");
      if (key !== "opsetImport") return [key, JSON.parse(this.take())];
      return [
        key,
        this.list("[", "]", () => ({ domain: this.name(), version: this.accept(":") && Number(this.take()) })),
      ];
    };
    return Object.fromEntries(this.optionalList("<", ">", entry));
  }

  localFunction() {
    const header = this.header();
    const name = this.name();
    const attributes = this.optionalList("<", ">", () => this.attribute());
    const input = this.list("(", ")", () => this.name());
    this.expect("=>");
    const output = this.list("(", ")", () => this.name());
    const attribute = attributes.filter((entry) => typeof entry === "string");
    const attributeProto = attributes.filter((entry) => typeof entry !== "string");
    return { ...header, name, attribute, attributeProto, input, output, node: this.nodes() };
  }

  model() {
    const model = { ...this.header(), graph: this.graph(), functions: [] };
    while (this.peek()) model.functions.push(this.localFunction());
    return model;
  }
}

export const parseModel = (text) => new Parser(text).model();
