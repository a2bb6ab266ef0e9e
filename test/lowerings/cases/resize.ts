const byScales = (settings: string, scales: string, shape = "1,2,5,4") =>
  `(float[${shape}] x) => (float[?,?,?,?] y) <float[4] s = {1,1,${scales}}> { y = Resize <${settings}> (x, , s) }`;
const toSizes = (settings: string, sizes: string) =>
  `(float[1,2,5,4] x) => (float[?,?,?,?] y) <int64[2] s = {${sizes}}> { y = Resize <axes = [2,3], ${settings}> (x, , , s) }`;
const at = (name: string) => `coordinate_transformation_mode = "${name}"`;

export default [
  byScales('mode = "nearest"', "2,3", "N,2,5,4"),
  byScales(`${at("asymmetric")}, nearest_mode = "floor"`, "1.5,0.6"),
  byScales('mode = "linear"', "2,0.6"),
  byScales('mode = "cubic", exclude_outside = 1, cubic_coeff_a = -0.5', "1.7,2"),
  byScales(`mode = "linear", ${at("half_pixel_symmetric")}`, "1.7,0.6"),
  // ONNX Runtime's antialias leaves out what is beyond the edge, where the standard repeats the edge.
  byScales('mode = "linear", antialias = 1, exclude_outside = 1', "0.4,0.6"),
  byScales('mode = "cubic", antialias = 1', "0.6,0.6"),
  toSizes(`mode = "linear", ${at("align_corners")}`, "9,1"),
  toSizes(`mode = "linear", ${at("pytorch_half_pixel")}`, "1,7"),
  toSizes('nearest_mode = "round_prefer_ceil", keep_aspect_ratio_policy = "not_larger"', "7,9"),
  `(float[1,2,5,4] x) => (float[1,2,3,6] y) <float[8] r = {0,0,0.4,-0.3,1,1,1.2,0.7}, int64[4] s = {1,2,3,6}> { y = Resize <mode = "linear", extrapolation_value = 9.0, ${at("tf_crop_and_resize")}> (x, r, , s) }`,
  [byScales('mode = "linear"', "2,1.5", "1,2,H,W"), { cores: [], sizes: [3, 1] }],
  [byScales('mode = "nearest"', "2,2", "1,2,H,W"), { cores: [], sizes: [3, 1] }],
  ...["nearest", "linear", "cubic"].map((mode) => [
    `(float[1,2,5,4] x, float[4] s) => (float[?,?,?,?] y) { y = Resize <mode = "${mode}"> (x, , s) }`,
    { cores: [], values: { s: [1, 1, 0.6, 1.7] } },
  ]),
];
