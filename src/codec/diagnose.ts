import { OnnxFnError } from "../diagnostics/error.ts";
import { type ByteSource, readRange } from "../tensor/bytes.ts";
import { ModelField } from "./fields.generated.ts";

const EXPORT = "export it to ONNX first";
const DOWNLOAD = "download the file itself, not the page about it";

/** How files that are mistaken for models begin, with one character for each byte. */
const LOOKALIKES: readonly (readonly [start: RegExp, what: string, help: string])[] = [
  [/^version https:\/\/git-lfs/, "a Git LFS pointer", "run `git lfs pull` to fetch the model"],
  [/^(\xef\xbb\xbf)?\s*<(!doctype|html|head|body|\?xml)/i, "an HTML or XML page", DOWNLOAD],
  [/^\s*<\s*ir_version|^ir_version:/, "ONNX in text form", "save it in the binary format, with onnx.save"],
  [/^PK/, "a zip archive, such as a PyTorch checkpoint or a Keras file", `unpack it, or ${EXPORT}`],
  [/^\x80[^ -~]/, "a Python pickle, such as a PyTorch checkpoint", EXPORT],
  [/^[^ -~]\x8b/, "a gzip archive", "unpack it first"],
  [/^\x89HDF/, "an HDF5 file, such as a Keras model", EXPORT],
  [/^GGUF/, "a GGUF file", EXPORT],
  [/^.{4}TFL3/s, "a TensorFlow Lite model", EXPORT],
  [/^.{4}ORTM/s, "a model in ONNX Runtime's own format", "use the .onnx file that it was made from"],
  [/^.{4}[^ -~]{4}\{"/s, "a safetensors file, which holds weights only", EXPORT],
  [/^\s*[{[]\s*["{]/, "JSON", DOWNLOAD],
];

/** Names the cause of bytes that did not read as a model. */
export function notAModel(source: ByteSource, reason: string, endsEarly: boolean): OnnxFnError {
  if (source.size === 0)
    return new OnnxFnError("empty-file", "bad-input", "the file is empty", { help: "export or download it again" });
  const head = readRange({ source, start: 0, length: Math.min(source.size, 256) });
  const text = String.fromCharCode(...head);
  const lookalike = LOOKALIKES.find(([start]) => start.test(text));
  if (lookalike)
    return new OnnxFnError("not-onnx", "bad-input", `not an ONNX model: this is ${lookalike[1]}`, {
      help: lookalike[2],
    });
  // Every writer puts the IR version first.
  if (head[0] !== ModelField.irVersion << 3)
    return new OnnxFnError("not-onnx", "bad-input", `not an ONNX model: ${reason}`);
  const help = "download or copy it again, as a binary file";
  return endsEarly
    ? new OnnxFnError("truncated", "bad-input", `the model is truncated: it has ${source.size} bytes, and ${reason}`, {
        help,
      })
    : new OnnxFnError("damaged-file", "bad-input", `the model is damaged, or not an ONNX model: ${reason}`, { help });
}
