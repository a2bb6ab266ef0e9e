import type { Random } from "../functions/random.ts";

/** One mistake to make: at the given one of the places where it can be made. */
export interface Disturbance {
  readonly kind: "constant" | "operand" | "axis";
  readonly place: number;
}

/** Writes a formula in ONNX text syntax, choosing at random among the spellings that mean the same. */
export class Respeller {
  /** How many places of each kind the formula has. */
  readonly places = { constant: 0, operand: 0, axis: 0 };
  private readonly lines: string[] = [];
  private readonly initializers: string[] = [];
  private readonly random: Random;
  private readonly disturbance: Disturbance | undefined;
  private count = 0;

  constructor(random: Random, disturbance?: Disturbance) {
    this.random = random;
    this.disturbance = disturbance;
  }

  /** The data is a sum and the result is scaled, so a match must find where it begins and ends. */
  graph(formula: (spell: Respeller) => string): string {
    const result = formula(this);
    const inputs = "float[N, 4, 4] a, float[N, 4, 4] z, float[4] w, float[4] b";
    const stored = this.initializers.length > 0 ? `<${this.initializers.join(", ")}>` : "";
    return `(${inputs}) => (float[N, 4, 4] y) ${stored} { x = Add(a, z) ${this.lines.join("\n")} y = Mul(${result}, z) }`;
  }

  x(): string {
    return this.isDisturbed("operand") ? "z" : "x";
  }

  call(operator: string, ...inputs: string[]): string {
    const name = this.name();
    this.lines.push(`${name} = ${operator}(${inputs.join(", ")})`);
    return name;
  }

  /** A number that is part of the operator's definition. */
  fixed(value: number): string {
    return this.number(this.disturbed(value));
  }

  number(value: number): string {
    const text = value.toExponential(12);
    return this.oneOf(
      () => this.stored("float", text),
      () => this.stored("float[1]", text),
      () => this.call(`Constant <value_float = ${text}> `),
      () => this.call("Cast <to = 1> ", this.stored("double", text)),
      () => this.call("CastLike", this.stored(Number.isInteger(value) ? "int64" : "float", String(value)), "x"),
    );
  }

  sum(...terms: string[]): string {
    return this.grouped(terms, (a, b) => this.call(this.random.pick(["Add", "Sum"]), a, b));
  }

  product(...factors: string[]): string {
    return this.grouped(factors, (a, b) => this.call("Mul", a, b));
  }

  difference(a: string, b: string): string {
    return this.oneOf(
      () => this.call("Sub", a, b),
      () => this.sum(a, this.call("Neg", b)),
    );
  }

  quotient(factors: string[], divisor: string): string {
    return this.oneOf(
      () => this.call("Div", this.product(...factors), divisor),
      () => this.product(...factors, this.call("Reciprocal", divisor)),
      () => this.product(...factors, this.call("Div", this.number(1), divisor)),
      () => this.product(...factors, this.call("Pow", divisor, this.number(-1))),
    );
  }

  /** Division by a number that is part of the operator's definition. */
  over(factors: string[], divisor: number): string {
    const value = this.disturbed(divisor);
    return this.oneOf(
      () => this.quotient(factors, this.number(value)),
      () => this.product(...factors, this.number(1 / value)),
    );
  }

  power(base: string, exponent: number): string {
    return this.oneOf(
      () => this.call("Pow", base, this.number(exponent)),
      () => this.product(...new Array<string>(exponent).fill(base)),
    );
  }

  root(value: string): string {
    return this.oneOf(
      () => this.call("Sqrt", value),
      () => this.call("Pow", value, this.number(0.5)),
    );
  }

  clampedFromZero(value: string, limit: number): string {
    const high = this.disturbed(limit);
    const bound = (number: number): string => this.stored("float", String(number));
    return this.oneOf(
      () => this.call("Clip", value, bound(0), bound(high)),
      () => this.call("Min", this.number(high), this.call("Relu", value)),
      () => this.call("Max", this.call("Min", value, this.number(high)), this.number(0)),
    );
  }

  /** Over the last axis. */
  reduce(opType: string, value: string): string {
    const axis = this.isDisturbed("axis") ? 1 : this.random.pick([-1, 2]);
    const axes = this.oneOf(
      () => this.stored("int64[1]", String(axis)),
      () => this.call("Reshape", this.stored("int64", String(axis)), this.stored("int64[1]", "-1")),
    );
    return this.call(opType, value, axes);
  }

  mean(value: string): string {
    return this.oneOf(
      () => this.reduce("ReduceMean", value),
      () => this.product(this.reduce("ReduceSum", value), this.number(1 / 4)),
    );
  }

  /** The same value, perhaps behind a node that does nothing. */
  padded(value: string): string {
    return this.oneOf(
      () => value,
      () => this.call("Identity", value),
      () => this.call("Cast <to = 1> ", value),
      () => this.product(value, this.number(1)),
    );
  }

  private grouped(parts: readonly string[], join: (a: string, b: string) => string): string {
    const rest = [...parts];
    const take = (): string => rest.splice(Math.floor(this.random.between(0, rest.length)), 1)[0];
    while (rest.length > 1) rest.push(join(take(), take()));
    return rest[0];
  }

  private stored(type: string, text: string): string {
    const name = this.name();
    this.initializers.push(`${type} ${name} = {${text}}`);
    return name;
  }

  private disturbed(value: number): number {
    return this.isDisturbed("constant") ? value * 1.001 : value;
  }

  private isDisturbed(kind: Disturbance["kind"]): boolean {
    const place = this.places[kind]++;
    return this.disturbance?.kind === kind && this.disturbance.place === place;
  }

  private oneOf(...spellings: (() => string)[]): string {
    return this.random.pick(spellings)();
  }

  private name(): string {
    return `v${this.count++}`;
  }
}
