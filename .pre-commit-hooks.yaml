- id: onnx-fn-check
  name: onnx-fn check
  description: Check that ONNX models are valid, within an opset, and supported by a runtime
  entry: onnx-fn check
  language: node
  files: (?i)\.onnx$
  require_serial: true
