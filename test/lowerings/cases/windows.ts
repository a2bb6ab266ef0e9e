const free = { cores: [] };
const image = (call: string, shape = "2,2,7,6") => `(float[${shape}] x) => (float[?,?,?,?] y) { y = ${call} (x) }`;
const filtered = (call: string, data: string, weights: string, filters: number) =>
  `(float[${data}] x, float[${weights}] w, float[${filters}] b) => (float[${data.replace(/\w+/g, "?")}] y) { y = ${call} (x, w, b) }`;

export default [
  image("GlobalAveragePool"),
  image("GlobalMaxPool"),
  image("GlobalLpPool <p = 3>"),
  image("AveragePool <kernel_shape = [2,3], strides = [2,1]>", "N,2,7,6"),
  image("AveragePool <kernel_shape = [3,3], strides = [2,2], pads = [1,1,1,1], ceil_mode = 1>"),
  image("AveragePool <kernel_shape = [3,3], strides = [2,2], pads = [1,1,1,1], ceil_mode = 1, count_include_pad = 1>"),
  image('AveragePool <kernel_shape = [2,2], auto_pad = "SAME_LOWER">'),
  image("AveragePool <kernel_shape = [2,2], dilations = [2,3], pads = [1,0,1,1]>"),
  [
    image("AveragePool <kernel_shape = [3,3], strides = [2,2], pads = [1,1,1,1], ceil_mode = 1>", "1,2,H,W"),
    { ...free, sizes: [1, 4, 5] },
  ],
  image("LpPool <kernel_shape = [2,3], strides = [2,2], pads = [1,0,0,1], p = 3>"),
  image("MaxPool <kernel_shape = [2,3], strides = [2,1], dilations = [2,2], pads = [1,1,0,1], ceil_mode = 1>"),
  [
    image("MaxPool <kernel_shape = [3,3], strides = [2,2], pads = [1,1,1,1]>", "1,2,H,W"),
    { ...free, sizes: [1, 4, 5] },
  ],
  "(float[N,2,40] x) => (float[N,2,?] y) { y = MaxPool <kernel_shape = [20], strides = [3], pads = [2,4]> (x) }",
  ...[0, 1].map((order) => [
    `(float[2,2,5,4] x) => (float[2,2,3,2] y, int64[2,2,3,2] i) { y, i = MaxPool <kernel_shape = [3,3], strides = [2,2], pads = [1,1,1,1], storage_order = ${order}> (x) }`,
    { values: { x: [1, 0, 1, -2, 1, 3, -1] } },
  ]),
  [
    "(float[1,1,2,2] x, int64[1,1,2,2] i) => (float[1,1,4,4] y) { y = MaxUnpool <kernel_shape = [2,2], strides = [2,2]> (x, i) }",
    { values: { i: [5, 2, 12, 15] } },
  ],
  filtered("Conv <strides = [2], pads = [1,2]>", "N,2,7", "3,2,3", 3),
  filtered('Conv <strides = [2,1], auto_pad = "SAME_UPPER">', "N,2,6,5", "3,2,3,2", 3),
  filtered("Conv <group = 2, dilations = [2,1], pads = [1,0,2,1]>", "N,4,6,5", "6,2,2,3", 6),
  filtered(
    "Conv <group = 2, strides = [2,1,2], dilations = [2,1,1], pads = [1,0,1,2,1,0]>",
    "N,4,5,4,4",
    "2,2,2,3,2",
    2,
  ),
  filtered(
    "ConvTranspose <group = 2, strides = [2,3], pads = [1,0,0,2], output_padding = [1,1]>",
    "N,4,3,2",
    "4,3,4,3",
    6,
  ),
  filtered(
    "ConvTranspose <strides = [3,2], dilations = [2,1], pads = [4,1,0,1], output_padding = [2,1]>",
    "N,2,3,2",
    "2,3,2,3",
    3,
  ),
  filtered('ConvTranspose <strides = [2,2], auto_pad = "SAME_UPPER">', "1,2,3,2", "2,3,3,4", 3),
  filtered("ConvTranspose <strides = [3,2], output_shape = [10,5]>", "1,2,3,3", "2,3,3,2", 3),
  filtered("ConvTranspose <strides = [2], pads = [1,1]>", "N,2,3", "2,3,4", 3),
  [filtered("ConvTranspose <strides = [2,2], pads = [1,1,1,1]>", "1,2,H,W", "2,3,4,4", 3), { ...free, sizes: [3, 1] }],
];
