const values = { g: [-1.7, 0.31, 0.93, -0.42, 1.1, 2.9, -1, 1, 0.07, -0.86, 0.55] };
const regions = { r: [0.3, 1, 7.5, 6, -4, 2, 3, 19, 2, 2, 2, 2], i: [1, 0, 1] };

export default [
  ...["nearest", "linear", "cubic"].flatMap((mode) =>
    ["zeros", "border", "reflection"].map((padding, i) => [
      `(float[2,3,4,5] x, float[2,3,2,2] g) => (float[2,3,3,2] y) { y = GridSample <mode = "${mode}", padding_mode = "${padding}", align_corners = ${(i + mode.length) % 2}> (x, g) }`,
      { values },
    ]),
  ),
  ["(float[N,2,3,4,2] x, float[N,2,1,3,3] g) => (float[N,2,2,1,3] y) { y = GridSample(x, g) }", { values, cores: [] }],
  [
    '(float[1,2,H,W] x, float[1,2,3,2] g) => (float[1,2,2,3] y) { y = GridSample <padding_mode = "reflection", align_corners = 1> (x, g) }',
    { values, cores: [], sizes: [3, 1] },
  ],
  ...['mode = "avg"', 'mode = "max"', 'coordinate_transformation_mode = "output_half_pixel"'].map((setting) => [
    `(float[2,3,5,4] x, float[3,4] r, int64[3] i) => (float[3,3,2,3] y) { y = RoiAlign <${setting}, output_height = 2, output_width = 3, sampling_ratio = 2, spatial_scale = 0.5> (x, r, i) }`,
    { values: regions },
  ]),
  ...["avg", "max"].map((mode) => [
    `(float[2,3,5,4] x, float[N,4] r, int64[N] i) => (float[N,3,2,3] y) { y = RoiAlign <mode = "${mode}", output_height = 2, output_width = 3> (x, r, i) }`,
    { values: regions, cores: [] },
  ]),
  [
    "(float[2,3,5,4] x, float[3,5] r) => (float[3,3,2,3] y) { y = MaxRoiPool <pooled_shape = [2,3], spatial_scale = 0.5> (x, r) }",
    { values: { r: [1, 0.3, 1, 7.5, 6, 0, -5, 2, 3, 19, 1, 2, 2, 2, 2] } },
  ],
  "(float[2,4,4,5] x, float[6,2,2,3] w, float[2,24,3,2] o, float[6] b, float[2,12,3,2] m) => (float[2,6,3,2] y) { y = DeformConv <group = 2, offset_group = 2, strides = [1,2], dilations = [2,1], pads = [1,0,0,1]> (x, w, o, b, m) }",
];
