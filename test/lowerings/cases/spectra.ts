const rough = { tolerance: 1e-3 };

export default [
  "(float[2,6,1] x) => (float[2,4,2] y) { y = DFT <onesided = 1> (x) }",
  "(float[2,5,3,2] x) => (float[2,8,3,2] y) <int64 n = {8}, int64 a = {1}> { y = DFT <inverse = 1> (x, n, a) }",
  "(float[2,5,2] x) => (float[2,8,1] y) { y = DFT <inverse = 1, onesided = 1> (x) }",
  ["(float[1,600,1] x) => (float[1,513,2] y) <int64 n = {1024}> { y = DFT <onesided = 1> (x, n) }", rough],
  ["(float[1,540,2] x) => (float[1,540,2] y) { y = DFT <inverse = 1> (x) }", rough],
  "(float[2,20,1] x, float[8] w) => (float[2,5,5,2] y) <int64 s = {3}> { y = STFT(x, s, w) }",
  "() => (float[129,40] y) <int32 b = {40}, int32 n = {256}, int32 r = {16000}, float l = {20}, float h = {7000}> { y = MelWeightMatrix(b, n, r, l, h) }",
];
