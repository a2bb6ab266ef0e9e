import type { Node } from "../graph/node.ts";
import type { OpId } from "../schema/signature.ts";

/** What is known of an operator besides its signature, its kernel and its lowerings. */
export interface Traits {
  /** Each element of the result depends on the elements at the same place alone. */
  readonly elementWise?: true;
  /** It only moves, picks or compares its data, so integers may pass through it as floats. */
  readonly selecting?: true;
  /** Its result depends on the element type itself, or an attribute fixes that type. */
  readonly typeBound?: true;
  /** Its float vectors are scales and regions, and no data. */
  readonly floatParameters?: true;
  /** A function operator that nearly every runtime has, or that other bodies are written in. */
  readonly buildingBlock?: true;
  /** It reads the shape of its input, and no element. */
  readonly readsFormOnly?: true;
  /** The order of its inputs does not matter. */
  readonly commutative?: true;
  /** It draws random numbers. */
  readonly random?: true;
  /** It gives its data another shape, with the elements in the same order. */
  readonly reshaping?: true;
  /** Its result holds only elements of its first input, in another order or number. */
  readonly rearranging?: true;
  /** Its result is its first input, perhaps in another type. */
  readonly copying?: true;
  /** The axes after the first are heads, channels or the sides of an image. */
  readonly featureAxes?: true;
  /** Its data is laid out as batch, channels and then the sides of an image. That implies `featureAxes`. */
  readonly channelsFirst?: true;
  /** Its first input is a condition or a shape, so runtimes' tables give the type of its output. */
  readonly typedByOutput?: true;
  /** Only evaluation tells the shape of its result, which is small when its input is. */
  readonly shapedByData?: true;
  /** The contents of its inputs after the first decide the shape of its result. */
  readonly shapedByParameters?: true;
  /** Without those contents, the official checker does not even infer a rank. */
  readonly rankedByParameters?: true;
  /** It has no data, and makes its result from parameters. */
  readonly generating?: true;
  /** The standard first allows it a negative axis at opset 11. */
  readonly negativeAxesFrom11?: true;
  /** It reduces its data over the `axes` that it is given. */
  readonly reducing?: true;
  /** It reduces each window of `kernel_shape`. */
  readonly pooling?: true;
  /** It is a convolution, whose `kernel_shape` may be left to its weights. */
  readonly convolving?: true;
  /** It is a layer that takes a sequence step by step. */
  readonly recurrent?: true;
  /** Before opset 13 it works on all axes from `axis` on, taken as one. */
  readonly flattensBefore13?: true;
  /** It converts between floats and quantised integers. */
  readonly quantizing?: true;
  /** It may read only a part of its data. */
  readonly lookingUp?: true;
  /** The last axis of its indices holds the coordinates of one place. */
  readonly indexedByTuples?: true;
  /** It takes or gives a sequence. */
  readonly onSequences?: true;
  /** Several heads of its query may share one head of its key. */
  readonly sharesHeads?: true;
  /** Its results cover only a part of the numbers. */
  readonly limitsRange?: true;
  /** An RNN, GRU or LSTM may name it among its `activations`. */
  readonly gateActivation?: true;
  /** `fuse` reads it as a sum of terms. */
  readonly adding?: true;
  /** `fuse` reads it as a product of powers. */
  readonly multiplying?: true;
  /** `fuse` reads it as a sum over axes. */
  readonly totalling?: true;
  /** `fuse` reads it as a Min or a Max. */
  readonly clamping?: true;
  /** A function operator that other bodies hold, either as it is or spelled out in turn. */
  readonly nested?: true;
  /** Nearly every runtime has it, so it is an unlikely cause of a failure. */
  readonly common?: true;
  /** The standard has dropped it and we have no signature for it, but the official checker lets it pass. */
  readonly experimental?: true;
  /** It runs the whole decoding loop of a language model. */
  readonly decoding?: true;
  /** The inputs that must be scalars. A vector of one element passes the official checker only if it is computed. */
  readonly scalarInputs?: readonly number[];
  /** The operator of its domain that takes its place, if the standard has deprecated it for good. */
  readonly successor?: string;
  /** By attribute: the words that it takes, from each version of the operator on. */
  readonly words?: Readonly<Record<string, Readonly<Record<number, string>>>>;
  /** By input: the role in verify/probe/roles.ts that gives it valid values, where its name alone does not tell. */
  readonly probes?: Readonly<Record<string, string>>;
}

// So that an entry can list its traits by name alone.
const [
  elementWise,
  selecting,
  typeBound,
  floatParameters,
  buildingBlock,
  readsFormOnly,
  commutative,
  random,
  reshaping,
  rearranging,
  copying,
  featureAxes,
  channelsFirst,
  typedByOutput,
  shapedByData,
  shapedByParameters,
  rankedByParameters,
  generating,
  negativeAxesFrom11,
  reducing,
  pooling,
  convolving,
  recurrent,
  flattensBefore13,
  quantizing,
  lookingUp,
  indexedByTuples,
  onSequences,
  sharesHeads,
  limitsRange,
  gateActivation,
  adding,
  multiplying,
  totalling,
  clamping,
  nested,
  common,
  experimental,
  decoding,
] = new Array<true>(39).fill(true);

const REDUCTION: Traits = { reducing, shapedByParameters, rankedByParameters, negativeAxesFrom11 };

const TRAITS: Readonly<Record<OpId, Traits | undefined>> = {
  ATen: { experimental },
  Abs: { elementWise, selecting, limitsRange },
  Acos: { elementWise },
  Acosh: { elementWise },
  Add: { elementWise, commutative, adding, common },
  AffineGrid: { shapedByParameters, probes: { size: "gridSizes" } },
  And: { elementWise, commutative },
  ArgMax: { selecting, negativeAxesFrom11 },
  ArgMin: { selecting, negativeAxesFrom11 },
  Asin: { elementWise },
  Asinh: { elementWise },
  Atan: { elementWise },
  Atanh: { elementWise },
  Attention: { featureAxes, sharesHeads },
  AveragePool: { channelsFirst, pooling },
  BatchNormalization: { channelsFirst, probes: { B: "bias" } },
  Bernoulli: { typeBound, random, probes: { input: "probabilities" } },
  BitCast: { typeBound },
  BitShift: { elementWise, typeBound, words: { direction: { 11: "LEFT RIGHT" } }, probes: { Y: "smallCount" } },
  BitwiseAnd: { elementWise },
  BitwiseNot: { elementWise, typeBound },
  BitwiseOr: { elementWise },
  BitwiseXor: { elementWise },
  BlackmanWindow: { generating, scalarInputs: [0] },
  Cast: { elementWise, typeBound, copying, words: { round_mode: { 24: "up down nearest" } } },
  CastLike: { elementWise, typeBound, buildingBlock, copying, words: { round_mode: { 24: "up down nearest" } } },
  CausalConvWithState: { featureAxes },
  Ceil: { elementWise },
  Celu: { elementWise },
  CenterCropPad: { shapedByParameters, rankedByParameters, probes: { shape: "sizes" } },
  Clip: { elementWise, selecting, buildingBlock, limitsRange, clamping },
  Col2Im: { shapedByParameters },
  Compress: { selecting, shapedByData, negativeAxesFrom11, probes: { condition: "anyVector" } },
  Concat: { selecting, negativeAxesFrom11, common },
  ConcatFromSequence: { onSequences },
  Constant: { elementWise, typeBound },
  ConstantOfShape: { typeBound, typedByOutput, generating, probes: { input: "smallSizes" } },
  Conv: { channelsFirst, convolving, common },
  ConvInteger: { typeBound, channelsFirst, convolving },
  ConvTranspose: { channelsFirst, convolving },
  Cos: { elementWise },
  Cosh: { elementWise },
  DFT: { shapedByParameters, scalarInputs: [1, 2], probes: { axis: "signalAxis" } },
  DeformConv: { featureAxes, convolving },
  DepthToSpace: { selecting, buildingBlock, words: { mode: { 11: "DCR CRD" } } },
  DequantizeLinear: { typeBound, quantizing },
  Div: { elementWise, multiplying, common, probes: { B: "divisor" } },
  DynamicQuantizeLinear: { typeBound, quantizing },
  Elu: { elementWise, buildingBlock, gateActivation, nested },
  Equal: { elementWise, selecting, commutative },
  Erf: { elementWise, selecting },
  Exp: { elementWise, limitsRange },
  Expand: { selecting, rearranging, shapedByParameters, probes: { shape: "largerSizes" } },
  EyeLike: { typeBound },
  Flatten: { selecting, reshaping, negativeAxesFrom11 },
  Floor: { elementWise },
  GRU: { featureAxes, recurrent, words: { direction: { 1: "forward reverse bidirectional" } } },
  GRUUnit: { experimental },
  Gather: { selecting, rearranging, lookingUp },
  GatherElements: { selecting, lookingUp },
  GatherND: { selecting, lookingUp, indexedByTuples, probes: { indices: "coordinates" } },
  Gelu: { elementWise, words: { approximate: { 20: "none tanh" } } },
  Gemm: { common },
  GlobalAveragePool: { channelsFirst, totalling },
  GlobalLpPool: { channelsFirst },
  GlobalMaxPool: { channelsFirst },
  Greater: { elementWise, selecting },
  GreaterOrEqual: { elementWise, selecting, buildingBlock },
  GridSample: {
    featureAxes,
    words: {
      mode: { 16: "bilinear nearest bicubic", 20: "linear nearest cubic" },
      padding_mode: { 16: "zeros border reflection" },
    },
  },
  GroupNormalization: { channelsFirst },
  HammingWindow: { generating, scalarInputs: [0] },
  HannWindow: { generating, scalarInputs: [0] },
  HardSigmoid: { elementWise, buildingBlock, limitsRange, gateActivation, nested },
  HardSwish: { elementWise },
  Hardmax: { negativeAxesFrom11, flattensBefore13 },
  Identity: { elementWise, copying },
  If: { typeBound, typedByOutput, probes: { cond: "eitherBranch" } },
  InstanceNormalization: { channelsFirst, probes: { B: "bias" } },
  IsInf: { elementWise },
  IsNaN: { elementWise },
  LRN: { featureAxes },
  LSTM: { featureAxes, recurrent, words: { direction: { 1: "forward reverse bidirectional" } } },
  LayerNormalization: { featureAxes, probes: { B: "bias" } },
  LeakyRelu: { elementWise, buildingBlock, gateActivation },
  Less: { elementWise, selecting },
  LessOrEqual: { elementWise, selecting, buildingBlock },
  LinearAttention: { featureAxes, probes: { key: "smallValues" } },
  Log: { elementWise },
  LogSoftmax: { buildingBlock, negativeAxesFrom11, flattensBefore13, nested },
  Loop: { typeBound, typedByOutput, probes: { M: "tripCount", cond: "alwaysTrue" } },
  LpNormalization: { featureAxes },
  LpPool: { channelsFirst, pooling },
  MatMul: { common },
  MatMulInteger: { typeBound },
  Max: { elementWise, selecting, commutative, clamping },
  MaxPool: { selecting, channelsFirst, pooling, common },
  MaxRoiPool: { channelsFirst, probes: { rois: "batchedBoxes" } },
  MaxUnpool: { shapedByParameters, probes: { I: "distinctPlaces" } },
  Mean: { elementWise },
  MeanVarianceNormalization: { featureAxes },
  MelWeightMatrix: { generating, scalarInputs: [0, 1] },
  Min: { elementWise, selecting, commutative, clamping },
  Mish: { elementWise },
  Mod: { elementWise, probes: { B: "divisor" } },
  Mul: { elementWise, commutative, multiplying, common },
  Multinomial: { random },
  Neg: { elementWise, selecting, multiplying },
  NegativeLogLikelihoodLoss: { nested, words: { reduction: { 12: "none sum mean" } }, probes: { weight: "weights" } },
  NonZero: { selecting, shapedByData },
  Not: { elementWise },
  OneHot: { shapedByParameters, probes: { indices: "classes" } },
  Or: { elementWise, commutative },
  PRelu: { elementWise, buildingBlock, featureAxes },
  Pad: {
    selecting,
    shapedByParameters,
    words: { mode: { 1: "constant reflect edge", 19: "constant reflect edge wrap" } },
  },
  Pow: { elementWise, multiplying, probes: { Y: "smallCount" } },
  QLinearConv: { typeBound, featureAxes, convolving },
  QLinearMatMul: { typeBound },
  QuantizeLinear: { typeBound, quantizing },
  RMSNormalization: { featureAxes },
  RNN: { featureAxes, recurrent, words: { direction: { 1: "forward reverse bidirectional" } } },
  RandomNormal: { typeBound, random },
  RandomNormalLike: { typeBound, random },
  RandomUniform: { typeBound, random },
  RandomUniformLike: { typeBound, random, probes: { input: "probabilities" } },
  Range: { buildingBlock, generating, scalarInputs: [0, 1, 2] },
  Reciprocal: { elementWise, multiplying },
  ReduceL1: { ...REDUCTION, buildingBlock },
  ReduceL2: { ...REDUCTION, buildingBlock },
  ReduceLogSum: { ...REDUCTION, buildingBlock, probes: { data: "positiveValues" } },
  ReduceLogSumExp: { ...REDUCTION, buildingBlock },
  ReduceMax: { ...REDUCTION, selecting },
  ReduceMean: { ...REDUCTION, totalling },
  ReduceMin: { ...REDUCTION, selecting },
  ReduceProd: { ...REDUCTION },
  ReduceSum: { ...REDUCTION, totalling },
  ReduceSumSquare: { ...REDUCTION, buildingBlock, totalling },
  Relu: { elementWise, selecting, buildingBlock, limitsRange, gateActivation, clamping, common },
  Reshape: { selecting, reshaping, shapedByParameters, common, probes: { shape: "sameCount" } },
  Resize: {
    floatParameters,
    featureAxes,
    shapedByParameters,
    words: {
      coordinate_transformation_mode: {
        11: "half_pixel pytorch_half_pixel align_corners asymmetric tf_half_pixel_for_nn tf_crop_and_resize",
        13: "half_pixel pytorch_half_pixel align_corners asymmetric tf_crop_and_resize",
        19: "half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric tf_crop_and_resize",
      },
      mode: { 10: "nearest linear", 11: "nearest linear cubic" },
      nearest_mode: { 11: "round_prefer_floor round_prefer_ceil floor ceil" },
    },
  },
  RoiAlign: {
    featureAxes,
    words: { coordinate_transformation_mode: { 16: "half_pixel output_half_pixel" }, mode: { 10: "avg max" } },
  },
  RotaryEmbedding: { featureAxes },
  Round: { elementWise },
  STFT: { shapedByParameters, rankedByParameters, scalarInputs: [3] },
  Scan: { typeBound, typedByOutput },
  Scatter: { successor: "ScatterElements" },
  ScatterElements: { words: { reduction: { 16: "none add mul", 18: "none add mul max min" } } },
  ScatterND: {
    indexedByTuples,
    words: { reduction: { 16: "none add mul", 18: "none add mul max min" } },
    probes: { indices: "coordinates" },
  },
  Selu: { elementWise },
  SequenceAt: { onSequences },
  SequenceConstruct: { onSequences },
  SequenceEmpty: { onSequences },
  SequenceErase: { onSequences },
  SequenceInsert: { onSequences },
  SequenceLength: { onSequences },
  SequenceMap: { onSequences },
  Shape: { readsFormOnly },
  Shrink: { elementWise },
  Sigmoid: { elementWise, limitsRange, gateActivation, common },
  Sign: { elementWise, selecting },
  Sin: { elementWise },
  Sinh: { elementWise },
  Size: { readsFormOnly },
  Slice: { selecting, rearranging, shapedByParameters, negativeAxesFrom11, lookingUp },
  Softmax: { buildingBlock, negativeAxesFrom11, flattensBefore13, nested, common },
  SoftmaxCrossEntropyLoss: { words: { reduction: { 12: "none sum mean" } } },
  Softplus: { elementWise, buildingBlock, limitsRange, gateActivation, nested },
  Softsign: { elementWise, gateActivation },
  SpaceToDepth: { selecting, buildingBlock, words: { mode: { 28: "DCR CRD" } } },
  Split: { selecting, rearranging, shapedByParameters, negativeAxesFrom11 },
  SplitToSequence: { onSequences },
  Sqrt: { elementWise, multiplying, common },
  Squeeze: {
    selecting,
    reshaping,
    shapedByParameters,
    rankedByParameters,
    negativeAxesFrom11,
    probes: { axes: "unitAxes" },
  },
  Sub: { elementWise, adding, common },
  Sum: { elementWise, commutative, adding },
  SwiGLU: { elementWise },
  Swish: { elementWise },
  Tan: { elementWise },
  Tanh: { elementWise, limitsRange, gateActivation, common },
  ThresholdedRelu: { elementWise, gateActivation },
  Tile: { selecting, rearranging, shapedByParameters },
  TopK: { selecting, shapedByParameters, probes: { K: "countAlongAxis" } },
  Transpose: { selecting, rearranging, common },
  Trilu: { selecting, probes: { k: "diagonal" } },
  Unique: { shapedByData },
  Unsqueeze: { selecting, reshaping, shapedByParameters, rankedByParameters, negativeAxesFrom11 },
  Upsample: {
    floatParameters,
    featureAxes,
    shapedByParameters,
    successor: "Resize",
    words: { mode: { 1: "nearest bilinear", 7: "nearest linear" } },
  },
  Where: { elementWise, selecting, typedByOutput },
  Xor: { elementWise, commutative },
  "ai.onnx.ml.TreeEnsembleClassifier": { successor: "TreeEnsemble" },
  "ai.onnx.ml.TreeEnsembleRegressor": { successor: "TreeEnsemble" },
  "ai.onnx.preview.FlexAttention": { featureAxes, sharesHeads },
  "com.microsoft.BeamSearch": { decoding },
  "com.microsoft.GreedySearch": { decoding },
  "com.microsoft.Sampling": { decoding },
  "com.microsoft.WhisperBeamSearch": { decoding },
};

const NO_TRAITS: Traits = {};

export const traitsOf = (operator: Node | OpId): Traits =>
  TRAITS[typeof operator === "string" ? operator : operator.id] ?? NO_TRAITS;

/** The operators that have a trait. */
export const operatorsWith = (trait: keyof Traits): OpId[] => Object.keys(TRAITS).filter((id) => TRAITS[id]?.[trait]);
